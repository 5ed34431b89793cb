# Checks st.fft against NumPy's results and SciPy's error. LENGTHS replaces the lengths of the second check.
.PHONY: conformance-fourier
conformance: conformance-fourier

conformance-fourier: $(MODULE) $(PYTHON)
	@$(PYTHON) spec/conformance/fourier_cases.py $(SEED) $$(($(CASES) / 10)) > $(BUILD)/fourier_cases.txt
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/numpy_cases.lua $(BUILD)/fourier_cases.txt 2
	@$(PYTHON) spec/conformance/fourier_errors.py $(SEED) $(BUILD)/fourier_errors.npz $(LENGTHS)
	@$(LUA_ENVIRONMENT) $(RUNNER) $(LUA) spec/conformance/fourier_errors.lua $(BUILD)/fourier_errors.npz
