# Runs the specs tagged #oclgrind in a simulator that reports races, stray accesses and misused
# barriers, with small limits, once in each launch shape.
OCLGRIND_ICD ?= $(firstword $(wildcard /usr/lib/oclgrind/liboclgrind-rt-icd.so \
	/usr/lib*/liboclgrind-rt-icd.so /usr/local/lib/liboclgrind-rt-icd.so))

.PHONY: test-oclgrind

test-oclgrind: BUSTED_FLAGS = --tags=oclgrind --exclude-tags=slow
test-oclgrind: $(MODULE)
	@test -n "$(OCLGRIND_ICD)" || { echo "Install oclgrind, or set OCLGRIND_ICD."; exit 1; }
	@sh .make/oclgrind '$(OCLGRIND_ICD)' '$(BUILD)/oclgrind' env $(BUSTED)
