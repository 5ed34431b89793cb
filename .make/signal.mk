# Checks st.signal against SciPy. The specs compare a device with the CPU, so none gets these cases.
.PHONY: conformance-signal

conformance: conformance-signal

conformance-signal: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/signal_cases.py $(SEED) $$(($(CASES) / 4)) > $(BUILD)/signal_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/signal_cases.txt 0
