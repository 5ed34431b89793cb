# Runs the device specs on a second driver, Mesa's Rusticl on the processor, which has no fp64.
# Debian 12's backports leave Rusticl out, so it comes from Debian 13.
RUSTICL_ROOT := $(abspath $(BUILD))/rusticl

.PHONY: test-rusticl

# Mesa looks for Clang's headers in ../lib from the folder of Clang's library.
$(RUSTICL_ROOT)/usr/lib/lib:
	RELEASE=trixie sh .make/unpack "$$(dpkg --print-architecture)" $(RUSTICL_ROOT) mesa-opencl-icd
	ln -s $(@D)/llvm-[0-9]*/lib $@

test-rusticl: $(RUSTICL_ROOT)/usr/lib/lib
	@sh .make/deps run test rusticl
	@$(MAKE) $(SUBMAKE_FLAGS) specs BUSTED_FLAGS='--tags=device --exclude-tags=slow' \
		LUA=$(LUA_PROGRAM) RUNNER='sh .make/rusticl $(RUSTICL_ROOT)'
