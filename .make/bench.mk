# PEERS is a folder for the Python tools, which micromamba fills; with PEERS= there are none.
# ONLY is a Lua pattern that picks rows by name. For `bench` it may also be a section (everyday, programs,
# pipelines or large) or a family of everyday calls.
PEERS ?= $(BUILD)/peers
PEER_PYTHON = "$$(test -x '$(PEERS)/bin/python' && echo '$(PEERS)/bin/python')"
# These would hold a peer's BLAS to older instructions.
BENCH = $(LUA_ENVIRONMENT) env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(LUA)

.PHONY: bench bench-calls bench-sweep bench-device peers clblast-peer

peers:
	@test -z '$(PEERS)' || test -x '$(PEERS)/bin/python' || \
		micromamba create -y -q -p '$(abspath $(PEERS))' -c conda-forge \
			python=3.12 pip numpy scipy numba pytorch-cpu py-opencv pysoundfile threadpoolctl || \
		echo "The peers could not be set up (that takes micromamba), so Striate runs alone."
	@test ! -x '$(PEERS)/bin/python' || for package in jax halide; do \
		'$(PEERS)/bin/python' -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$$package'))" || \
		'$(PEERS)/bin/python' -m pip install --quiet $$package || \
		echo "pip could not install $$package, so the pipelines run without it."; \
	done

bench: $(MODULE) peers
	@$(BENCH) bench/run.lua $(BUILD)/bench $(PEER_PYTHON) '$(ONLY)'

# Counts move a little with the C library and the compiler, so CI allows a few percent of SLACK.
bench-calls: $(MODULE)
	@sh .make/deps calls
	@$(BENCH) bench/calls.lua '$(LUA)' '$(ONLY)' '$(SLACK)'

bench-sweep: $(MODULE)
	@$(BENCH) bench/sweep.lua

clblast-peer:
	@rm -f $(BUILD)/clblast
	@$(CC) $(SOURCE_FLAGS) -O2 -o $(BUILD)/clblast bench/clblast.c -lclblast -l:libOpenCL.so.1 2>/dev/null || \
		echo "CLBlast is left out: it takes libclblast-dev."

bench-device: $(MODULE) clblast-peer
	@$(BENCH) bench/device.lua $(BUILD)/bench $(PEER_PYTHON) "$$(ls $(BUILD)/clblast 2>/dev/null)" '$(ONLY)'
