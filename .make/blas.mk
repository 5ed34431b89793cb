# What spec/blas/blas_spec.lua loads in place of the builds of OpenBLAS that are not installed.
define link_stand_in
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -pthread $(1) -o $@ $^
endef

$(BUILD)/blas_stand_in.so: spec/blas/stand_in.c
	$(call link_stand_in)

$(BUILD)/openmp_stand_in.so: spec/blas/openmp_stand_in.c
	$(call link_stand_in,-Xlinker -soname=libomp.so)

$(BUILD)/blas_openmp_stand_in.so: spec/blas/stand_in.c $(BUILD)/openmp_stand_in.so
	$(call link_stand_in,-DNEEDS_RUNTIME)

spec-programs: $(BUILD)/blas_stand_in.so $(BUILD)/blas_openmp_stand_in.so
