# Checks against outside references. DATA is a folder with ulp/, npy/, pngsuite/ and photos/; the
# checks that need it are left out without it. SEED, CASES and DEVICE_CASES steer
# the comparison with NumPy.
PYTHON := $(BUILD)/python/bin/python
CASES ?= 3000
DEVICE_CASES ?= 40
SEED ?= 1
BATCHES ?= 50

.PHONY: conformance conformance-ulp conformance-functions conformance-float32 conformance-numpy \
	conformance-pipelines conformance-everyday

conformance: conformance-numpy conformance-everyday conformance-functions $(if $(DATA),conformance-ulp)

$(PYTHON):
	@sh .make/deps conformance
	python3 -m venv $(BUILD)/python
	$@ -m pip install --quiet 'numpy>=2.1' 'pillow>=13' pypng tifffile safetensors scipy opencv-python-headless || \
		{ rm -rf $(BUILD)/python; exit 1; }

conformance-ulp: $(MODULE)
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/ulp.lua "$(DATA)/ulp"

FUNCTIONS_OBJECT := $(BUILD)/objects/spec/conformance/functions.o
FUNCTIONS_CHECK := $(BUILD)/host/functions

$(FUNCTIONS_OBJECT): $(BUILD)/objects/%.o: %.c
	$(call compile)

$(FUNCTIONS_CHECK): $(FUNCTIONS_OBJECT) $(OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LUA_LIBS) $(LIBRARIES)

-include $(FUNCTIONS_OBJECT:.o=.d)

# This tries BATCHES × 2,048 inputs of each float function in each dtype. FUNCTIONS picks some.
conformance-functions: $(FUNCTIONS_CHECK)
	@$(RUNNER) $< sample $(BATCHES) $(SEED) $(FUNCTIONS)

# This tries every float32, on the architecture that STRIATE_ARCH names or else the best. STEP=101
# tries every 101st.
conformance-float32: $(FUNCTIONS_CHECK)
	@$(RUNNER) $< float32 $(or $(STEP),1) $(or $(STRIATE_ARCH),best) $(FUNCTIONS)

# This checks PIPELINES random fused functions against their plain forms, from the seed SEED on, on DEVICE.
conformance-pipelines: $(MODULE)
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/pipelines.lua $(SEED) $(or $(PIPELINES),100000) $(DEVICE)

.PHONY: conformance-complex
conformance: conformance-complex

conformance-complex: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/complex_functions.py $(SEED) $(BUILD)/complex_functions.npz
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/complex_functions.lua $(BUILD)/complex_functions.npz

conformance-numpy: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/numpy_cases.py $(SEED) $(CASES) > $(BUILD)/numpy_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/numpy_cases.txt $(DEVICE_CASES)

.PHONY: conformance-dlpack
conformance: conformance-dlpack

# This tries PyTorch too, if PYTHON has it.
conformance-dlpack: $(MODULE) $(PYTHON)
	@$(LUA_ENVIRONMENT) $(PYTHON) spec/conformance/dlpack.py $(MODULE)

.PHONY: conformance-linalg
conformance: conformance-linalg

# Factorisations do not run on a device, so none gets these cases.
conformance-linalg: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/linalg_cases.py $(SEED) $(CASES) > $(BUILD)/linalg_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/linalg_cases.txt 0

.PHONY: conformance-filters
conformance: conformance-filters

# The specs compare a device's filters with the CPU's, so none gets these cases.
conformance-filters: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/filter_cases.py $(SEED) $$(($(CASES) / 2)) > $(BUILD)/filter_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/filter_cases.txt 0

.PHONY: conformance-networks
conformance: conformance-networks

# NETWORK_PYTHON may name a Python that has PyTorch, such as that of `make peers`.
conformance-networks: $(MODULE) $(PYTHON)
	@$(or $(NETWORK_PYTHON),$(PYTHON)) spec/conformance/network_cases.py $(SEED) $$(($(CASES) / 5)) \
		> $(BUILD)/network_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/network_cases.txt \
		$$(($(DEVICE_CASES) / 6))

.PHONY: conformance-vision
conformance: conformance-vision

# The specs compare a device's results with the CPU's, so none gets these cases.
conformance-vision: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/vision_cases.py $(SEED) $$(($(CASES) / 8)) > $(BUILD)/vision_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/vision_cases.txt 0

conformance-everyday: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/everyday_cases.py $(SEED) $(CASES) > $(BUILD)/everyday_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/everyday_cases.txt $(DEVICE_CASES)
