# Runs the device specs on a second driver, Mesa's Rusticl on the processor, which has no fp64.
# It compiles as Mesa does for a GPU, so it gets a GPU's launch shapes. Debian 12's backports leave
# Rusticl out, so it comes from Debian 13.
RUSTICL_ROOT := $(abspath $(BUILD))/rusticl
RUSTICL_PARTS := rusticl-devices rusticl-inplace rusticl-counts rusticl-others rusticl-fp64
RUSTICL_COUNTS := spec/histogram/distribution_spec.lua spec/histogram/equalize_spec.lua

.PHONY: test-rusticl $(RUSTICL_PARTS)

test-rusticl:
	@sh .make/deps run test rusticl
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync=target $(RUSTICL_PARTS)

# Mesa looks for Clang's headers in ../lib from the folder of Clang's library.
$(RUSTICL_ROOT)/usr/lib/lib:
	RELEASE=trixie sh .make/unpack "$$(dpkg --print-architecture)" $(RUSTICL_ROOT) mesa-opencl-icd
	ln -s $(@D)/llvm-[0-9]*/lib $@

# The parts share out the specs, except that the last turns on the driver's optional fp64.
rusticl-devices rusticl-fp64: SPECS = $(wildcard spec/opencl/*_spec.lua)
rusticl-inplace: SPECS = spec/copy/inplace_spec.lua
rusticl-counts: SPECS = $(RUSTICL_COUNTS)
rusticl-others: SPECS = $(filter-out spec/opencl/% spec/copy/inplace_% $(RUSTICL_COUNTS),$(wildcard spec/*/*_spec.lua))
$(filter-out rusticl-fp64,$(RUSTICL_PARTS)): BUSTED_FLAGS = --tags=device --exclude-tags=slow
rusticl-fp64: BUSTED_FLAGS = --tags=fp64
rusticl-fp64: export RUSTICL_FEATURES = fp64

$(RUSTICL_PARTS): private LUA := $(shell command -v $(LUA))
$(RUSTICL_PARTS): RUNNER = STRIATE_OPENCL_SHAPE=gpu sh .make/rusticl $(RUSTICL_ROOT)
$(RUSTICL_PARTS): $(RUSTICL_ROOT)/usr/lib/lib $(MODULE) spec-programs
	@$(BUSTED)
