# make fuzz     runs each libFuzzer target for SECONDS; TARGETS= names some, ARGS= passes options to libFuzzer
#
# A target is tests/fuzz/fuzz_NAME.c, with its words in NAME.dict and its first inputs in seeds/NAME/.
# Its corpus grows in $(BUILD)/fuzz/corpus/NAME/. An input that fails is left in $(BUILD)/fuzz/, and
# $(BUILD)/fuzz/tests/fuzz/fuzz_NAME FILE runs it again.

SECONDS := 10
FUZZ_CFLAGS := -O1 -g
TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_PROGRAMS := $(TARGETS:%=$(BUILD)/tests/fuzz/fuzz_%)
FUZZ_OBJECTS := $(TARGETS:%=$(BUILD)/obj/tests/fuzz/fuzz_%.o)
FUZZ_RUNS := $(TARGETS:%=fuzz-%)

.PHONY: fuzz $(FUZZ_RUNS)

fuzz:
	@scripts/packages.sh install build fuzz
	@$(MAKE) -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
	    SANITIZE=fuzzer-no-link,address,undefined $(FUZZ_RUNS)

$(FUZZ_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(LINKED)
	@mkdir -p $(@D)
	$(call show,link $@) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(FUZZ_RUNS): fuzz-%: $(BUILD)/tests/fuzz/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@G_SLICE=always-malloc G_DEBUG=fatal-criticals $< -max_total_time=$(SECONDS) -timeout=25 \
	    -artifact_prefix=$(BUILD)/$*- -dict=tests/fuzz/$*.dict $(ARGS) \
	    $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) >$(BUILD)/$*.log 2>&1 || \
	    { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(BUILD)/$*.log)"

lint-c: $(FUZZ_OBJECTS) $(FUZZ_OBJECTS:.o=.tidy)

-include $(FUZZ_OBJECTS:.o=.d)
