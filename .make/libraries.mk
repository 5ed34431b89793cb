# What spec/core/library_spec.lua loads in place of the optional libraries.
$(BUILD)/huge_library.so: spec/core/huge_library.c
	$(call link_stand_in)

spec-programs: $(BUILD)/huge_library.so
