# The hosts that spec/blas/blas_spec.lua runs, on the harness and the library of host.mk.
BLAS_HOST_OBJECT := $(BUILD)/objects/spec/blas/process.o

$(BLAS_HOST_OBJECT): spec/blas/process.c
	$(call compile)

$(BUILD)/blas_hosts: $(BLAS_HOST_OBJECT) $(BUILD)/objects/spec/host/harness.o $(STATIC_LIBRARY)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LUA_LIBS) $(LIBRARIES)

spec-programs: $(BUILD)/blas_hosts

-include $(BLAS_HOST_OBJECT:.o=.d)
