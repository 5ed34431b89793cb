# The `striate` command: a Lua script, and two small modules for what Lua alone cannot do.
BINDIR ?= $(PREFIX)/bin
COMMAND := $(BUILD)/bin/striate
COMMAND_SOURCES := $(wildcard lua/striate/command/*.lua)
COMMAND_MODULES := $(BUILD)/striate/command/terminal.so $(BUILD)/striate/command/editor.so

.PHONY: command install-command install-command-modules

all spec-programs: command
command: $(COMMAND) $(COMMAND_MODULES) $(MODULE)

install: install-command

# Prints the script, given the folders of its Lua sources and of its modules.
command_script = printf '%s\n' '\#!/usr/bin/env $(LUA)' \
	'package.path = [[$(1)/?.lua;$(1)/?/init.lua;]] .. package.path' \
	'package.cpath = [[$(2)/?.so;]] .. package.cpath' && tail -n 1 src/command/striate

$(COMMAND): src/command/striate .make/command.mk
	@mkdir -p $(@D)
	@{ $(call command_script,$(CURDIR)/lua,$(abspath $(BUILD))); } > $@ && chmod +x $@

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
	@{ $(call command_script,$(LUA_SHAREDIR),$(LUA_LIBDIR)); } > $(BUILD)/generated/striate
	install -d "$(DESTDIR)$(BINDIR)"
	install -m 755 $(BUILD)/generated/striate "$(DESTDIR)$(BINDIR)/striate$(LUA_SUFFIX)"

# The specs type at the prompt through this.
spec-programs: $(BUILD)/host/typist

$(BUILD)/host/typist: spec/command/typist.c
	@mkdir -p $(@D)
	@echo "compile $@"
	@$(CC) $(SOURCE_FLAGS) -O1 -o $@ $< -lutil
