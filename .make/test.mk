# SPECS picks files or folders. Specs tagged #slow need gigabytes or minutes, and run only on request.
# PROCESSES is the number of processes that share out the files.
SPECS ?= spec
BUSTED_FLAGS ?= --exclude-tags=slow
SPEC_PROGRAMS ?= spec-programs

# Bare `busted` may start another version of Lua.
BUSTED = $(LUA_ENVIRONMENT) STRIATE_BUILD='$(abspath $(BUILD))' $(RUNNER) $(LUA) \
	"$$(command -v busted)" $(BUSTED_FLAGS) $(SPECS)

.PHONY: test test-slow test-asan test-tsan specs spec-programs

test: deps
	@sh .make/deps test test-$(LUA_NAME)
	@$(MAKE) $(SUBMAKE_FLAGS) specs PROCESSES=$(or $(PROCESSES),2)

# Other files add the native programs that specs run to spec-programs.
specs: $(MODULE) $(if $(EMULATED),,$(SPEC_PROGRAMS))
	@sh .make/share $(or $(PROCESSES),1) env $(BUSTED)

test-slow:
	@$(MAKE) $(SUBMAKE_FLAGS) specs BUSTED_FLAGS=--tags=slow

# Forced inlining makes a sanitizer instrument each kernel's parts again at every use, which takes
# several times as long to compile and checks nothing more.
SANITIZED := -O1 -Dalways_inline=

# LeakSanitizer can misread the thread-local blocks of a driver that is loaded late, and crash.
ASAN_FLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
ASAN_RUNNER = LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so) STRIATE_SANITIZER=address \
	ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 UBSAN_OPTIONS=print_stacktrace=1 \
	LSAN_OPTIONS=suppressions=$(CURDIR)/spec/support/leaks.supp:print_suppressions=0

test-asan:
	@$(MAKE) $(SUBMAKE_FLAGS) specs BUILD=$(BUILD)/asan OPTIMIZE='$(SANITIZED)' \
		CFLAGS='$(CFLAGS) $(ASAN_FLAGS)' RUNNER='$(ASAN_RUNNER)'

# ThreadSanitizer needs a fixed address space on kernels that randomise it widely. Only interpreters
# get it, because a shell cannot run under it.
TSAN_LOADER = setarch -R ld.so --preload $(shell $(CC) -print-file-name=libtsan.so)
LUA_PROGRAM = $(shell command -v $(LUA))
TSAN_RUNNER = STRIATE_SANITIZER=thread TSAN_OPTIONS=halt_on_error=1 \
	STRIATE_LUA="$(TSAN_LOADER) $(LUA_PROGRAM)" $(TSAN_LOADER)

test-tsan:
	@$(MAKE) $(SUBMAKE_FLAGS) specs BUILD=$(BUILD)/tsan OPTIMIZE='$(SANITIZED)' LUA=$(LUA_PROGRAM) \
		CFLAGS='$(CFLAGS) -fsanitize=thread' RUNNER='$(TSAN_RUNNER)' BUSTED_FLAGS=--tags=threads
