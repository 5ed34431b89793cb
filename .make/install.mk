PREFIX ?= /usr/local
LUA_LIBDIR ?= $(PREFIX)/lib/lua/5.4
LUA_SHAREDIR ?= $(PREFIX)/share/lua/5.4

.PHONY: install install-module

install: install-module

install-module: $(MODULE)
	install -d "$(DESTDIR)$(LUA_LIBDIR)/striate" "$(DESTDIR)$(LUA_SHAREDIR)/striate"
	install -m 755 $(MODULE) "$(DESTDIR)$(LUA_LIBDIR)/striate"
	install -m 644 $(LUA_SOURCES) "$(DESTDIR)$(LUA_SHAREDIR)/striate"
