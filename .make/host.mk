# The libraries that hosts link, and the C programs that the specs run.
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/.*STRIATE_VERSION "\(.*\)"/\1/p' src/striate.h)
LIBRARY_NAME := striate$(LUA_SUFFIX)
SONAME := lib$(LIBRARY_NAME).so.0
STATIC_LIBRARY := $(BUILD)/lib/lib$(LIBRARY_NAME).a
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)
PUBLIC_HEADERS := src/striate.h src/striate_dlpack.h

.PHONY: library host-programs

all: library
library: $(STATIC_LIBRARY) $(SHARED_LIBRARY)

# Like the module, it leaves Lua for the host to supply.
$(SHARED_LIBRARY): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,nodelete,-soname,$(SONAME) -o $@ $^ $(LIBRARIES)

# One object, in which every hidden name has become local, so that none can clash with a host's.
$(STATIC_LIBRARY): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -r -nostdlib -o $(BUILD)/objects/striate.o $^
	@$(OBJCOPY) --localize-hidden $(BUILD)/objects/striate.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/objects/striate.o

HOST_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard spec/host/*.c))
HOST_EXAMPLE_OBJECTS := $(BUILD)/objects/examples/host/frames.o

spec-programs: host-programs
host-programs: $(BUILD)/host/tests $(BUILD)/host/frames $(BUILD)/host/cplusplus

$(HOST_TEST_OBJECTS) $(HOST_EXAMPLE_OBJECTS): $(BUILD)/objects/%.o: %.c
	$(call compile)

$(BUILD)/host/tests: $(HOST_TEST_OBJECTS) $(STATIC_LIBRARY)
$(BUILD)/host/tests: WRAP_FLAGS := $(if $(LUA_SUFFIX),,-Xlinker --wrap=lua_version -Xlinker --wrap=lua_rawgetp)
$(BUILD)/host/frames: $(HOST_EXAMPLE_OBJECTS) $(STATIC_LIBRARY)
$(BUILD)/host/tests $(BUILD)/host/frames:
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(WRAP_FLAGS) -o $@ $^ $(LUA_LIBS) $(LIBRARIES)

$(BUILD)/host/cplusplus: spec/host/cplusplus.cpp $(PUBLIC_HEADERS) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CXX) -std=c++11 -pedantic -Isrc $(LUA_CFLAGS) $(WARNINGS) -Werror $(CFLAGS) $(LDFLAGS) \
		-o $@ $< $(SHARED_LIBRARY) '-Wl,-rpath,$$ORIGIN/../lib' $(LUA_LIBS)

-include $(HOST_TEST_OBJECTS:.o=.d) $(HOST_EXAMPLE_OBJECTS:.o=.d)
