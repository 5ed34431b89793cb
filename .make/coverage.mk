# The share of the C lines that the specs run. $(BUILD)/coverage/missed.txt lists the others.
GCOV ?= gcov
COVERAGE_FLOOR := 90

.PHONY: coverage coverage-report

# gcov's runtime prints and exports names of its own, which the specs of the libraries forbid.
coverage:
	@mkdir -p $(BUILD)/coverage && find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) $(SUBMAKE_FLAGS) specs BUILD=$(BUILD)/coverage OPTIMIZE=-O1 CFLAGS='$(CFLAGS) --coverage' \
		BUSTED_FLAGS='$(BUSTED_FLAGS) --filter-out=^the.libraries'
	@$(MAKE) --no-print-directory coverage-report BUILD=$(BUILD)/coverage

coverage-report:
	@$(GCOV) --stdout $(OBJECTS) 2>/dev/null | \
		$(LUA) .make/coverage.lua $(COVERAGE_FLOOR) $(BUILD)/missed.txt
