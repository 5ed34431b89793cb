# Runs the portable specs and an install in each Lua but 5.4. `make test LUA=5.3` runs the specs in one.
OTHER_LUAS := $(filter-out 5.4,$(LUA_VERSIONS))

# These files check what does not depend on the Lua, such as devices, kernels and the manual.
DEFAULT_LUA_SPECS := $(addprefix spec/,blas/% docs/% faults/% opencl/% structure/% \
	copy/inplace_spec.lua copy/transpose_spec.lua core/library_spec.lua \
	files/short_memory_spec.lua fuse/random_pipeline_spec.lua \
	$(patsubst %,math/%_spec.lua,cheaper_forms functions math reduce_kernels))
# These compare with models that compute in 64-bit integers.
INTEGER_SPECS := spec/math/reduce_spec.lua spec/toolbox/random_spec.lua

LACKED_TAGS_5.3 := ,lua54
LACKED_TAGS_luajit := ,lua54,lua53,integers

ifneq ($(LUA_VERSION),5.4)
SPECS ?= $(filter-out $(DEFAULT_LUA_SPECS) $(if $(filter luajit,$(LUA_VERSION)),$(INTEGER_SPECS)),\
	$(sort $(wildcard spec/*/*_spec.lua)))
BUSTED_FLAGS ?= --exclude-tags=slow,device$(LACKED_TAGS_$(LUA_VERSION))
SPEC_PROGRAMS := host-programs command $(BUILD)/host/typist $(BUILD)/blas_stand_in.so
# The interpreters and hosts that specs start get the same preparation.
LUA_INIT_FILE := $(CURDIR)/spec/support/other_luas.lua
RUNNER ?= STRIATE_LUA='$(LUA)' STRIATE_ENGINE_BUILD='$(abspath $(ENGINE_BUILD))' \
	STRIATE_LUA_INIT=$(LUA_INIT_FILE) LUA_INIT$(LUA_VARIABLE_SUFFIX)=@$(LUA_INIT_FILE)
endif

LUA_TESTS := $(OTHER_LUAS:%=test-lua-%)

.PHONY: test-luas $(LUA_TESTS)

test-luas:
	@sh .make/deps run test
	@$(MAKE) $(SUBMAKE_FLAGS) module
	@$(MAKE) --no-print-directory --keep-going $(LUA_TESTS)

$(LUA_TESTS): test-lua-%:
	@echo "With $(if $(filter luajit,$*),LuaJIT,Lua $*):"
	@for check in test test-install; do \
		$(MAKE) --no-print-directory $$check LUA=$* BUILD=$(BUILD)/lua$(*:lua%=%) ENGINE_BUILD=$(ENGINE_BUILD) \
			PROCESSES=$(or $(PROCESSES),1) || exit; \
	done
