# The `striate` command: a Lua script, and two small modules for what Lua alone cannot do.
BINDIR ?= $(PREFIX)/bin
COMMAND := $(BUILD)/bin/striate
COMMAND_SOURCES := $(wildcard lua/striate/command/*.lua)
COMMAND_MODULES := $(BUILD)/striate/command/terminal.so $(BUILD)/striate/command/editor.so

.PHONY: command install-command install-command-modules

all spec-programs: command
command: $(COMMAND) $(COMMAND_MODULES) $(MODULE)

install: install-command

# Writes the script, given its path and the folders of its Lua sources and of its modules. It runs
# from any folder, so an interpreter's path is made absolute.
quote = '$(subst ','\'',$(1))'
write_command = rm -f "$(1)" && { printf '\#!%s\n%s\n%s\n' \
	$(call quote,/usr/bin/env $(if $(findstring /,$(LUA)),$(abspath $(LUA)),$(LUA))) \
	$(call quote,package.path = [[$(2)/?.lua;$(2)/?/init.lua;]] .. package.path) \
	$(call quote,package.cpath = [[$(3)/?.so;]] .. package.cpath) && \
	tail -n 1 src/command/striate; } > "$(1)" && chmod 755 "$(1)"

$(COMMAND): src/command/striate .make/command.mk
	@mkdir -p $(@D)
	@$(call write_command,$@,$(CURDIR)/lua,$(abspath $(BUILD)))

link_command_module = mkdir -p $(@D) && echo "compile $@" && \
	$(CC) -shared -fPIC -fvisibility=hidden $(CFLAGS) $(SOURCE_FLAGS) $(LDFLAGS) -o $@ $< $(1)

$(BUILD)/striate/command/terminal.so: src/command/terminal.c src/striate.h | $(HEADERS_FOUND)
	@$(call link_command_module,-ldl)

$(BUILD)/striate/command/editor.so: src/command/editor.c src/striate.h | $(HEADERS_FOUND)
	@if $(call has_header,histedit.h); then $(call link_command_module,-ledit); \
	else echo "The prompt will have no line editing, which takes the package libedit-dev."; fi

install-command-modules: install-module $(COMMAND_MODULES)
	install -d "$(DESTDIR)$(LUA_LIBDIR)/striate/command" "$(DESTDIR)$(LUA_SHAREDIR)/striate/command"
	install -m 755 $(BUILD)/striate/command/*.so "$(DESTDIR)$(LUA_LIBDIR)/striate/command"
	install -m 644 $(COMMAND_SOURCES) "$(DESTDIR)$(LUA_SHAREDIR)/striate/command"

install-command: install-command-modules
	install -d "$(DESTDIR)$(BINDIR)"
	@$(call write_command,$(DESTDIR)$(BINDIR)/striate$(LUA_SUFFIX),$(LUA_SHAREDIR),$(LUA_LIBDIR))

# The specs type at the prompt through this.
spec-programs: $(BUILD)/host/typist

$(BUILD)/host/typist: spec/command/typist.c
	@mkdir -p $(@D)
	@echo "compile $@"
	@$(CC) $(SOURCE_FLAGS) -O1 -o $@ $< -lutil
