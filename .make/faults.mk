# The host in spec/faults, whose allocations and OpenCL calls fail on request. The linker sends the
# library's calls through it, so the product has no hook for tests.
FAULT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard spec/faults/*.c))
WRAPPED := malloc calloc realloc posix_memalign free mmap munmap asprintf open_memstream \
	pthread_create dlsym

spec-programs: $(BUILD)/host/faults

$(FAULT_OBJECTS): $(BUILD)/objects/%.o: %.c
	$(call compile)

$(BUILD)/host/faults: $(FAULT_OBJECTS) $(BUILD)/lib/libstriate$(LUA_SUFFIX).a
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LUA_LIBS) $(LIBRARIES)

-include $(FAULT_OBJECTS:.o=.d)
