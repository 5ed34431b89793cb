# Checks the file formats against NumPy, safetensors, Pillow and PyPNG, and on the files in DATA.
.PHONY: conformance-files

conformance: conformance-files

conformance-files: $(MODULE) $(PYTHON)
	@$(LUA_ENVIRONMENT) $(PYTHON) spec/conformance/files.py '$(RUNNER) $(LUA)' $(if $(DATA),"$(DATA)")
