# Runs the specs tagged #oclgrind in a simulator that reports races, stray accesses and misused
# barriers, with small limits, once in each launch shape.
OCLGRIND_ICD ?= $(firstword $(wildcard /usr/lib/oclgrind/liboclgrind-rt-icd.so \
	/usr/lib*/liboclgrind-rt-icd.so /usr/local/lib/liboclgrind-rt-icd.so))

.PHONY: test-oclgrind bench-counts oclgrind-driver

oclgrind-driver:
	@test -n "$(OCLGRIND_ICD)" || { echo "Install oclgrind, or set OCLGRIND_ICD."; exit 1; }

test-oclgrind: BUSTED_FLAGS = --tags=oclgrind --exclude-tags=slow
test-oclgrind: $(MODULE) oclgrind-driver
	@sh .make/oclgrind '$(OCLGRIND_ICD)' '$(BUILD)/oclgrind' env $(BUSTED)

bench-counts: $(MODULE) oclgrind-driver
	@$(LUA_ENVIRONMENT) OCL_ICD_VENDORS='$(OCLGRIND_ICD)' STRIATE_DEVICE=opencl:1 $(LUA) bench/counts.lua '$(LUA)'
