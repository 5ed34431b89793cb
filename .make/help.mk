# The text behind st.help comes from the manual.
$(BUILD)/generated/embedded_help.c: .make/help.awk docs/reference.md docs/numpy.md
	@mkdir -p $(@D)
	@LC_ALL=C awk -f $^ > $@
