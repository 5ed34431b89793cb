# Striate. `make` builds the module; docs/contributing.md lists the other targets, which .make/*.mk define.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -g1

include .make/lua-version

# Only the binding depends on the Lua, so by default the builds for all Luas share the rest, which is
# in ENGINE_BUILD.
ifeq ($(origin BUILD),undefined)
BUILD := build$(if $(LUA_SUFFIX),/$(LUA_NAME))
ENGINE_BUILD ?= build
endif
ENGINE_BUILD ?= $(BUILD)

# Packagers replace CFLAGS, so what results and speed depend on is kept apart.
OPTIMIZE ?= -O3
WARNINGS := -Wall -Wextra -Wshadow
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc $(LUA_CFLAGS) $(WARNINGS) \
	-Werror=implicit-function-declaration -Werror=switch $(CPPFLAGS)
REQUIRED_CFLAGS = $(SOURCE_FLAGS) $(OPTIMIZE) -fPIC -pthread -fvisibility=hidden -fno-plt \
	-ffp-contract=off -fno-math-errno -fno-trapping-math -MMD -MP
LIBRARIES = -lsleef -lm -ldl -pthread

# Each kernels folder of the CPU back end is compiled once for each packet architecture.
PROCESSOR := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ARCHS_x86_64 := sse2 avx2 avx512
ARCHS_aarch64 := neon
ARCHS := plain $(ARCHS_$(PROCESSOR))
ARCH_FLAGS_plain := -fno-tree-vectorize
IS_CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))
ifeq ($(PROCESSOR)$(IS_CLANG),aarch64)
# GCC 12 joins two comparisons of one-lane vectors into a ccmp that gives 1 for true, not all ones.
ARCH_FLAGS_plain += -fno-tree-ter
endif
ifeq ($(PROCESSOR)$(IS_CLANG),x86_64)
# GCC would clear and copy a tensor's description by a string instruction, which is slow to start.
REQUIRED_CFLAGS += -mstringop-strategy=libcall
endif
# Planning copies small structures that it has just stored field by field, and a wider load of those
# stalls the processor.
PLANNING := core/loop core/tiling ops/math/% ops/copy/copy backend/cpu/copy/copy \
	backend/cpu/copy/copy_plan backend/cpu/math/% backend/cpu/reduce/%
$(PLANNING:%=$(ENGINE_BUILD)/objects/%.o): REQUIRED_CFLAGS += -fno-tree-slp-vectorize
ARCH_FLAGS_avx2 := -mavx2 -mfma -mf16c
ARCH_FLAGS_avx512 := $(ARCH_FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl
ifeq ($(IS_CLANG),)
# Without these, GCC on x86 does not interleave the packets that the float functions take at once.
$(ENGINE_BUILD)/objects/avx%/math/kernels/math.o: REQUIRED_CFLAGS += -fschedule-insns -fsched-pressure
# formula_group.h keeps values in these registers.
$(addprefix $(ENGINE_BUILD)/objects/avx512/math/kernels/,formula.o replay.o): \
	REQUIRED_CFLAGS += $(addprefix -ffixed-xmm,16 17 18 19 20 21 22 23)
endif

KERNEL_SOURCES := $(wildcard src/backend/cpu/*/kernels/*.c)
# Only these gain enough from AVX-512 to pay for their build. The others run their AVX2 form there.
KERNEL_SOURCES_avx512 := src/backend/cpu/product/kernels/convolve.c \
	src/backend/cpu/index/kernels/select.c $(wildcard src/backend/cpu/sort/kernels/*.c) \
	$(addprefix src/backend/cpu/filter/kernels/,byte_sums.c edges.c lines.c medians.c) \
	src/backend/cpu/fourier/kernels/fourier.c \
	$(addprefix src/backend/cpu/reduce/kernels/,extremes.c fold.c) \
	$(addprefix src/backend/cpu/image/kernels/,places.c resample.c) \
	$(wildcard src/backend/cpu/math/kernels/*.c)
kernel_sources = $(or $(KERNEL_SOURCES_$(1)),$(KERNEL_SOURCES))
SOURCES := $(filter-out $(KERNEL_SOURCES) src/command/%,$(sort $(shell find src -name '*.c')))
ENGINE_OBJECTS := $(foreach arch,$(ARCHS),\
		$(patsubst src/backend/cpu/%.c,$(ENGINE_BUILD)/objects/$(arch)/%.o,$(call kernel_sources,$(arch)))) \
	$(patsubst src/%.c,$(ENGINE_BUILD)/objects/%.o,$(filter-out src/bind/%,$(SOURCES))) \
	$(ENGINE_BUILD)/objects/embedded_kernels.o
BINDING_OBJECTS := $(patsubst src/%.c,$(BUILD)/objects/%.o,$(filter src/bind/%,$(SOURCES))) \
	$(foreach part,modules library deferred help,$(BUILD)/objects/embedded_$(part).o)
OBJECTS := $(ENGINE_OBJECTS) $(BINDING_OBJECTS)
MODULE := $(BUILD)/striate/core.so
LUA_SOURCES := $(wildcard lua/striate/*.lua)
LUA_LIBRARY := $(filter-out %/meta.lua,$(sort $(wildcard lua/striate/library/*.lua)))
LUA_DEFERRED := $(sort $(shell find lua/striate/library/deferred -name '*.lua'))

# What runs a script against this build.
LUA_ENVIRONMENT = LUA_PATH$(LUA_VARIABLE_SUFFIX)='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;./?.lua;$(LUA_PATH);;' \
	LUA_CPATH$(LUA_VARIABLE_SUFFIX)='$(abspath $(BUILD))/?.so;$(LUA_CPATH);;'
JOBS ?= $(shell getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)
SUBMAKE_FLAGS = --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all module clean deps run
.DELETE_ON_ERROR:

all: module
module: $(MODULE)

# nodelete: a thread or a driver's callback must never find the code unloaded.
$(MODULE): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,nodelete -o $@ $^ $(LIBRARIES)

define compile
	@mkdir -p $(@D)
	@echo "compile $@"
	@$(CC) $(CFLAGS) $(REQUIRED_CFLAGS) $(1) -c -o $@ $<
endef

$(BUILD)/objects/%.o: src/%.c
	$(call compile)

$(BUILD)/objects/%.o: $(BUILD)/generated/%.c
	$(call compile)

$(ENGINE_BUILD)/objects/%.o: src/%.c
	$(call compile)

$(ENGINE_BUILD)/objects/%.o: $(ENGINE_BUILD)/generated/%.c
	$(call compile)

# This names the Lua that a folder's binding was compiled for, so that choosing another recompiles it.
LUA_STAMP := $(BUILD)/objects/for-$(LUA_NAME)
$(BINDING_OBJECTS): $(LUA_STAMP)
$(LUA_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/for-lua* && touch $@

define arch_rule
$$(ENGINE_BUILD)/objects/$(1)/%.o: src/backend/cpu/%.c
	$$(call compile,-DST_TARGET_$(1) $$(ARCH_FLAGS_$(1)))
endef
$(foreach arch,$(ARCHS),$(eval $(call arch_rule,$(arch))))

$(ENGINE_BUILD)/generated/embedded_kernels.c: $(wildcard kernels/*/*.cl) .make/embed
	@mkdir -p $(@D)
	@sh .make/embed st_kernel_text_ $(filter %.cl,$^) > $@

# The module carries these too, since it serves a host whose script loaded it first.
$(BUILD)/generated/embedded_modules.c: $(LUA_SOURCES) .make/embed .make/embed-modules
	@mkdir -p $(@D)
	@sh .make/embed-modules st_lua_modules $(LUA_SOURCES) > $@

# The folder is a prerequisite so that removing a file counts as a change.
$(BUILD)/generated/embedded_library.c: $(LUA_LIBRARY) lua/striate/library .make/embed .make/embed-modules
	@mkdir -p $(@D)
	@sh .make/embed-modules st_lua_library $(LUA_LIBRARY) > $@

$(BUILD)/generated/embedded_deferred.c: $(LUA_DEFERRED) $(sort $(dir $(LUA_DEFERRED))) .make/embed .make/embed-modules
	@mkdir -p $(@D)
	@sh .make/embed-modules st_lua_deferred $(LUA_DEFERRED) > $@

# Debian 12 has no Lua 5.5, so that comes from conda-forge.
deps:
	@sh .make/deps run $(LUA_NAME)
ifeq ($(LUA_VERSION),5.5)
	@command -v $(LUA) >/dev/null || micromamba create -y -q -p $(abspath $(FETCHED_LUA)) -c conda-forge lua=5.5 || \
		{ echo "Install Lua 5.5, or micromamba to fetch it."; exit 1; }
endif

run: deps
	@$(MAKE) $(SUBMAKE_FLAGS) module
	@$(LUA_ENVIRONMENT) $(LUA) examples/photo.lua "$$IMAGE" $(BUILD)

clean:
	rm -rf $(BUILD)

include $(wildcard .make/*.mk)
-include $(OBJECTS:.o=.d)
