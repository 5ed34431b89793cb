# The math specs on processors that an x86-64 Debian machine can only emulate.
ARM_ROOT := $(abspath $(BUILD))/aarch64/root
ARM_LIBRARIES := $(ARM_ROOT)/usr/lib/aarch64-linux-gnu
EMULATED_FLAGS = EMULATED=yes BUSTED_FLAGS=--tags=math SPECS='$(shell grep -l ' .math"' spec/*/*_spec.lua)'

.PHONY: test-emulated test-sse2 test-neon

test-emulated:
	@sh .make/deps run test emulated
	@$(MAKE) $(SUBMAKE_FLAGS) --output-sync=recurse test-neon test-sse2

# Any instruction newer than SSE2 stops this run. OpenBLAS takes this processor for an Opteron, and
# then counts on an Opteron's 3DNow!. OPENBLAS_CORETYPE would make it use another processor's code.
test-sse2: $(MODULE)
	@$(MAKE) --no-print-directory specs $(EMULATED_FLAGS) LUA=$(LUA_PROGRAM) \
		RUNNER='STRIATE_EXPECTED_ARCHS=plain,sse2 qemu-x86_64 -cpu qemu64,-sse3,+3dnow,+3dnowext \
			-U OPENBLAS_CORETYPE'

$(ARM_ROOT)/usr/bin/lua5.4:
	sh .make/unpack arm64 $(ARM_ROOT) lua5.4 liblua5.4-dev libsleef3 libsleef-dev libreadline8 libtinfo6 \
		lua-filesystem lua-system lua-term libopenblas0-pthread libgfortran5

test-neon: $(ARM_ROOT)/usr/bin/lua5.4
	@$(MAKE) --no-print-directory specs $(EMULATED_FLAGS) BUILD=$(BUILD)/aarch64 LUA=$< \
		CC=aarch64-linux-gnu-gcc CFLAGS=-Werror LDFLAGS=-L$(ARM_LIBRARIES) LUA_CPATH='$(ARM_LIBRARIES)/lua/5.4/?.so' \
		LUA_CFLAGS='-I$(ARM_ROOT)/usr/include/lua5.4 -isystem $(ARM_ROOT)/usr/include/aarch64-linux-gnu -idirafter /usr/include' \
		RUNNER='STRIATE_EXPECTED_ARCHS=plain,neon qemu-aarch64 -L /usr/aarch64-linux-gnu -U OPENBLAS_CORETYPE \
			-E LD_LIBRARY_PATH=$(ARM_LIBRARIES):$(ARM_LIBRARIES)/openblas-pthread:$(ARM_ROOT)/lib/aarch64-linux-gnu'
