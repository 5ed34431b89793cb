# What spec/blas/blas_spec.lua loads in place of the builds of OpenBLAS that are not installed.
$(BUILD)/blas_stand_in.so: spec/blas/stand_in.c
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

spec-programs: $(BUILD)/blas_stand_in.so
