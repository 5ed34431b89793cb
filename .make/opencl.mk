# The OpenCL layer through which spec/opencl/device_spec.lua watches the driver and makes it fail.
$(BUILD)/opencl_layer.so: spec/opencl/layer.c spec/opencl/nvidia_compiler.c
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-z,nodelete -o $@ $^

spec-programs: $(BUILD)/opencl_layer.so
