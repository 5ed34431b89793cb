# Checks the file formats against NumPy, safetensors, Pillow, PyPNG, OpenCV, tifffile and SciPy, and on the files in DATA.
.PHONY: conformance-files

conformance: conformance-files

conformance-files: $(MODULE) $(PYTHON)
	@$(LUA_ENVIRONMENT) $(PYTHON) spec/conformance/files.py '$(RUNNER) $(LUA)' $(if $(DATA),"$(DATA)")

# Feeds each reader mutations of spec/fixtures, with clang's libFuzzer. Findings go to $(BUILD)/fuzz.
FUZZ_FORMATS ?= npy npz safetensors csv pgm png jpg tif wav flac ogg mp3
FUZZ_SECONDS ?= 20
FUZZ_SOURCES := spec/fuzz/read.c $(filter src/platform/% src/core/% src/io/%,$(SOURCES))

.PHONY: fuzz

$(BUILD)/fuzz/read: $(FUZZ_SOURCES) $(wildcard src/platform/*.h src/core/*.h src/io/*.h src/io/*/*.h)
	@sh .make/deps run fuzz
	@mkdir -p $(@D)
	@echo "compile $@"
	@clang $(SOURCE_FLAGS) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(FUZZ_SOURCES) -lm -ldl -pthread

fuzz: $(BUILD)/fuzz/read
	@for format in $(FUZZ_FORMATS); do \
		mkdir -p $(<D)/$$format && echo "fuzz $$format" && \
		FUZZ_FORMAT=$$format $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
			-print_final_stats=1 -artifact_prefix=$(<D)/$$format- $(<D)/$$format spec/fixtures \
			2> $(<D)/$$format.log || { tail -n 60 $(<D)/$$format.log; exit 1; }; \
		grep executed_units $(<D)/$$format.log; \
	done

# spec/files/short_memory_spec.lua preloads this. It replaces malloc, so it takes no sanitizer's flags.
spec-programs: $(BUILD)/failing_malloc.so

$(BUILD)/failing_malloc.so: spec/files/failing_malloc.c
	@mkdir -p $(@D)
	@echo "compile $@"
	@$(CC) $(SOURCE_FLAGS) -O1 -shared -fPIC -o $@ $<
