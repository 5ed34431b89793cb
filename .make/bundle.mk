# One folder that runs the specs, the examples and the device benchmark on a machine with only a
# driver. test-bundle runs its report with the system's Lua and libraries hidden.
BUNDLE ?= $(BUILD)/bundle

.PHONY: bundle test-bundle

bundle:
	@sh .make/deps run test
	@$(MAKE) $(SUBMAKE_FLAGS) module spec-programs clblast-peer
	@LUA='$(LUA)' sh .make/bundle/assemble '$(BUILD)' '$(BUNDLE)'
	@echo "Copy $(BUNDLE) to the other machine, and run ./report in it."

test-bundle: bundle
	@LUA='$(LUA)' unshare --map-root-user --mount sh .make/bundle/check '$(BUNDLE)'
