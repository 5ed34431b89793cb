# Runs the device specs in a GPU's launch shapes, and gives each program that they build to NVIDIA's
# compiler too. That needs no card. The compiler comes from Debian 13's non-free section.
NVIDIA_ROOT := $(abspath $(BUILD))/nvidia

.PHONY: test-nvidia

$(NVIDIA_ROOT)/compiler.so:
	RELEASE=trixie SECTIONS='main contrib non-free' sh .make/unpack "$$(dpkg --print-architecture)" \
		$(NVIDIA_ROOT) libnvidia-nvvm4
	ln -s $(@D)/usr/lib/*/nvidia/current/libnvidia-nvvm.so.4 $@

test-nvidia: $(NVIDIA_ROOT)/compiler.so
	@sh .make/deps run test
	@CI=1 STRIATE_OPENCL_SHAPE=gpu STRIATE_NVIDIA_COMPILER='$<' OPENCL_LAYERS='$(abspath $(BUILD))/opencl_layer.so' \
		$(MAKE) $(SUBMAKE_FLAGS) specs PROCESSES=$(JOBS) BUSTED_FLAGS='--tags=device --exclude-tags=slow'
