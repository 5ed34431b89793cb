PREFIX ?= /usr/local
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
LUA_LIBDIR ?= $(PREFIX)/lib/lua/$(LUA_FOLDER)
LUA_SHAREDIR ?= $(PREFIX)/share/lua/$(LUA_FOLDER)
ANNOTATIONS := $(wildcard lua/striate/types/*.lua)

.PHONY: install install-module install-library parallel-module test-install

install: install-module install-library

# For LuaRocks, which asks for no jobs.
parallel-module:
	@$(MAKE) $(SUBMAKE_FLAGS) module

install-module: $(MODULE)
	install -d "$(DESTDIR)$(LUA_LIBDIR)/striate" "$(DESTDIR)$(LUA_SHAREDIR)/striate/types"
	install -m 755 $(MODULE) "$(DESTDIR)$(LUA_LIBDIR)/striate"
	install -m 644 $(LUA_SOURCES) "$(DESTDIR)$(LUA_SHAREDIR)/striate"
	$(if $(ANNOTATIONS),install -m 644 $(ANNOTATIONS) "$(DESTDIR)$(LUA_SHAREDIR)/striate/types")

# The argument of sed that replaces @NAME@, given the name and a text.
fill = -e 's|@$(1)@|$(subst |,\|,$(subst &,\&,$(2)))|g'

# Gives its flags if the Lua lies beside its interpreter, unknown to pkg-config.
unpackaged = $(if $(LUA_PACKAGE),,$(if $(LUA_INCLUDE),$(1)))

PKG_CONFIG_FILE = "$(DESTDIR)$(LIBDIR)/pkgconfig/$(LIBRARY_NAME).pc"
CMAKE_FOLDER = "$(DESTDIR)$(LIBDIR)/cmake/$(LIBRARY_NAME)"

# Nothing is written in the checkout, where a file from `sudo make install` would block the next install.
install-library: $(STATIC_LIBRARY) $(SHARED_LIBRARY)
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" $(CMAKE_FOLDER)
	install -m 644 $(PUBLIC_HEADERS) "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(STATIC_LIBRARY) "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/lib$(LIBRARY_NAME).so"
	@printf '%s\n' 'prefix=$(PREFIX)' \
		'includedir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(INCLUDEDIR))' \
		'libdir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))' '' \
		'Name: Striate' 'Description: A tensor engine for $(LUA_TITLE)' 'Version: $(VERSION)' \
		'Requires: $(LUA_PACKAGE)' 'Cflags: -I"$${includedir}" $(call unpackaged,$(LUA_CFLAGS))' \
		'Libs: -L"$${libdir}" -l$(LIBRARY_NAME) $(call unpackaged,$(LUA_LIBS))' \
		'Libs.private: $(LIBRARIES)' > $(PKG_CONFIG_FILE)
	@for file in config config-version; do \
		sed $(call fill,NAME,$(LIBRARY_NAME)) $(call fill,VERSION,$(VERSION)) $(call fill,SONAME,$(SONAME)) \
			$(call fill,INCLUDEDIR,$(INCLUDEDIR)) $(call fill,LIBDIR,$(LIBDIR)) \
			$(call fill,LUA_CFLAGS,$(LUA_CFLAGS)) $(call fill,LUA_LIBS,$(LUA_LIBS)) \
			.make/cmake/$$file.cmake > $(CMAKE_FOLDER)/$(LIBRARY_NAME)-$$file.cmake || exit; \
	done
	chmod 644 $(PKG_CONFIG_FILE) $(CMAKE_FOLDER)/*.cmake

# CHECKS picks among the ways to install: make, interpreter, cmake, rock, git, minimal and missing.
# For a Lua other than 5.4, the default is the first.
test-install:
	@sh .make/deps run install
	@$(MAKE) $(SUBMAKE_FLAGS) all $(BUILD)/host/typist
	@MAKE='$(MAKE) $(SUBMAKE_FLAGS)' BUILD='$(BUILD)' $(if $(LUA_SUFFIX),ENGINE_BUILD='$(ENGINE_BUILD)') CC='$(CC)' LUA='$(LUA)' \
		LUA_FOLDER=$(LUA_FOLDER) LUA_SUFFIX=$(LUA_SUFFIX) LUA_VARIABLE_SUFFIX=$(LUA_VARIABLE_SUFFIX) \
		sh .make/test-install $(or $(CHECKS),$(if $(LUA_SUFFIX),make))
