# Stops the build with a plain message if a header that it cannot do without is missing.
HEADERS_FOUND := $(BUILD)/generated/headers.ok

# These are shell commands. The second takes a header, what it belongs to, and Debian's package.
has_header = $(CC) $(CFLAGS) $(SOURCE_FLAGS) -include $(1) -E -x c /dev/null >/dev/null 2>&1
require_header = $(call has_header,$(1)) || { \
	echo "Striate needs $(2), and the compiler finds no $(1)." \
		"Install the package $(3), or name the header's folder in CPPFLAGS." >&2; exit 1; }

$(OBJECTS): | $(HEADERS_FOUND)

$(HEADERS_FOUND):
	@$(call require_header,stdio.h,a C compiler and its library,build-essential)
	@$(call require_header,lua.h,the headers of $(LUA_TITLE),lib$(LUA_NAME:luajit=luajit-5.1)-dev)
	@$(call require_header,sleef.h,SLEEF,libsleef-dev)
	@$(call require_header,CL/cl.h,OpenCL's headers,opencl-c-headers)
	@mkdir -p $(@D) && touch $@
