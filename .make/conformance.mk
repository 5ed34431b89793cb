# Checks against outside references. DATA is a folder with ulp/, npy/, pngsuite/ and photos/; the
# checks that need it are left out without it. SEED, CASES and DEVICE_CASES steer
# the comparison with NumPy.
PYTHON := $(BUILD)/python/bin/python
CASES ?= 3000
DEVICE_CASES ?= 40
SEED ?= 1

.PHONY: conformance conformance-ulp conformance-float32 conformance-numpy

conformance: conformance-numpy $(if $(DATA),conformance-ulp)

$(PYTHON):
	@sh .make/deps conformance
	python3 -m venv $(BUILD)/python
	$@ -m pip install --quiet 'numpy>=2.1' pillow pypng safetensors || { rm -rf $(BUILD)/python; exit 1; }

conformance-ulp: $(MODULE)
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/ulp.lua "$(DATA)/ulp"

# This tries every float32, which takes about a minute for each function. FUNCTIONS picks some,
# and STEP=101 tries every 101st input.
conformance-float32: $(MODULE)
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/float32.lua $(or $(STEP),1) $(FUNCTIONS)

conformance-numpy: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/numpy_cases.py $(SEED) $(CASES) > $(BUILD)/numpy_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/numpy_cases.txt $(DEVICE_CASES)
