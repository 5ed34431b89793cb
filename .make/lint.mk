C_FILES = $(shell find src spec examples bench kernels -name '*.[ch]' -o -name '*.cl' 2>/dev/null)
LUA_FOLDERS = $(wildcard lua spec examples bench)
LUA_LANGUAGE_SERVER ?= $(or $(shell command -v lua-language-server),$(BUILD)/tools/bin/lua-language-server)
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(KERNEL_SOURCES) \
	$(wildcard src/command/*.c spec/*/*.c examples/*/*.c bench/*.c))
# A kernel is checked in the widest form that is built.
TIDY_ARCH = $(lastword $(filter-out $(if $(filter $<,$(KERNEL_SOURCES_avx512)),,avx512),$(ARCHS)))

.PHONY: lint lint-format lint-layers lint-tidy lint-warnings lint-lua lint-types format

lint:
	@sh .make/deps run lint
	@$(MAKE) $(SUBMAKE_FLAGS) lint-format lint-layers lint-lua lint-types lint-warnings lint-tidy

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

# ops/ and bind/ reach a back end only through its table, and a back end never calls them.
lint-layers:
	@! grep -rnE 'backend/[a-z]+/|st_cpu_|st_opencl|ST_CL\b|->opencl|OpenCL' src/ops src/bind || \
		{ echo "These lines name a back end. Add an entry to src/backend/backend.h instead."; exit 1; }
	@! grep -rnE '#include "(ops|bind)/' src/backend || \
		{ echo "A back end must not depend on ops/ or bind/."; exit 1; }

# Some warnings come only from the optimiser, so this is a real build. With -Werror given once, a
# compiler cache knows it for CI's first build.
lint-warnings:
	@$(MAKE) --no-print-directory module spec-programs BUILD=$(BUILD)/lint \
		CFLAGS='$(filter-out -Werror,$(CFLAGS)) -Werror'

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -Werror -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=40000 \
		-DST_TARGET_$(TIDY_ARCH) $(ARCH_FLAGS_$(TIDY_ARCH))
	@touch $@

lint-lua:
	@luacheck --quiet $(LUA_FOLDERS)

# Debian has no package of the type checker; conda-forge does.
$(BUILD)/tools/bin/lua-language-server:
	@command -v micromamba >/dev/null || { echo "Install lua-language-server, or micromamba to fetch it."; exit 1; }
	micromamba create -y -q -p $(abspath $(BUILD))/tools -c conda-forge lua-language-server

lint-types: $(LUA_LANGUAGE_SERVER)
	@$< --check=lua --checklevel=Information --configpath=$(CURDIR)/.luarc.json \
		--logpath=$(abspath $(BUILD))/types --metapath=$(abspath $(BUILD))/types/meta
