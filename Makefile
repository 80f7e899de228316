# `make` builds ./crew, `make demo` talks to a model through it, `make test` runs the suite.
# docs/building.md describes every target and variable. T=WORD narrows any kind of test.

VERSION = 0.1.0

.DEFAULT_GOAL = all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory
say = $(if $(V),,@printf '%-6s %s\n' '$1' '$2';)

# --- Bundled parts: named on the command line, shipped in vendor/, or found by scripts/fetch.

bundled = $(firstword $(wildcard vendor/$1) build/deps/$1)
BEARSSL ?= $(call bundled,bearssl)
JSMN    ?= $(call bundled,jsmn)
ROOTS   ?= $(call bundled,roots)
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
MUSL    ?= $(if $(findstring linux-gnu,$(MACHINE)),build/deps/musl)

# --- Flavours: the same sources compiled for different jobs, each into a folder of its own.

FLAVOUR = release
OUT     = build/$(FLAVOUR)

COMMON   = -std=c11 -Isrc -isystem build/include -D_GNU_SOURCE -DCREW_VERSION=\"$(VERSION)\"
WARNINGS = -Wall -Wextra -Wshadow -Wvla -Wundef -Wformat=2 -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough \
	-Wno-missing-field-initializers -Wno-format-nonliteral
SMALL    = -Os -fPIE -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables \
	-fno-unwind-tables -fno-ident -U_FORTIFY_SOURCE
SANITIZE = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
LTO      = -flto

cflags.release   = $(SMALL) $(LTO) -fstack-protector-strong $(LIBC_CFLAGS)
cflags.sanitized = $(SANITIZE)
cflags.fuzz      = $(SANITIZE) -fsanitize=fuzzer-no-link

ifneq ($(MUSL),)
# Spelled out, because `musl-gcc -static-pie` silently makes a dynamic binary. The aliases serve
# a BearSSL that was packaged for glibc.
LIBC_CFLAGS = -nostdinc -isystem $(MUSL)/include -isystem $(shell $(CC) -print-file-name=include)
LIBC_FIRST  = -nostdlib -static-pie $(MUSL)/lib/rcrt1.o $(MUSL)/lib/crti.o \
	$(foreach f,memcpy memmove memset,-Wl,--defsym=__$f_chk=$f)
LIBC_LAST   = -Wl,--start-group $(MUSL)/lib/libc.a -lgcc -Wl,--end-group $(MUSL)/lib/crtn.o
else ifneq ($(findstring linux,$(MACHINE)),)
LIBC_FIRST  = -static-pie
endif
ifneq ($(findstring linux,$(MACHINE)),)
LINK_SMALL  = -Wl,--gc-sections,--build-id=none,-z,relro,-z,now,-z,noexecstack
endif

SOURCES = $(sort $(wildcard *.c src/*/*.c src/*/*/*.c))
OBJECTS = $(SOURCES:%.c=$(OUT)/%.o) $(if $(wildcard scripts/roots.c),$(OUT)/build/roots.o)
HEADERS = build/include/bearssl.h build/include/jsmn.h
TLS     = build/release/libbearssl.a
LIBS    = $(OUT)/libcrew.a $(TLS)
PROBES  = $(patsubst test/%.c,%,$(wildcard test/probe/*.c))
FUZZERS = $(foreach f,$(patsubst test/%.c,%,$(wildcard test/fuzz/*.c)), \
	$(if $(findstring $(T),$(notdir $f))$(if $(T),,all),$f))
COMPILE = $(CC) $(COMMON) $(WARNINGS) $(cflags.$(FLAVOUR)) $(CPPFLAGS) $(CFLAGS)

# --- The product

all: $(if $(wildcard crew.c),crew,$(OBJECTS))

crew: $(OBJECTS) $(TLS)
	$(call say,LINK,$@) $(COMPILE) $(LINK_SMALL) $(LDFLAGS) -s -o $@ $(LIBC_FIRST) $^ $(LIBC_LAST)
	@if readelf -l $@ 2>/dev/null | grep -q INTERP; then \
		echo "$@ has an ELF interpreter: '$(CC)' did not link it statically" >&2; exit 1; fi

$(OUT)/%.o: %.c Makefile | $(HEADERS) $(MUSL)
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILE) -MMD -MP -c -o $@ $<

build/deps/%:
	@scripts/fetch $* $@

build/include/jsmn.h: | $(JSMN)
	@mkdir -p $(@D) && cp $(JSMN)/jsmn.h $@

build/include/bearssl.h: | $(BEARSSL)
	@mkdir -p $(@D) && find $(BEARSSL)/inc*/ -name 'bearssl*.h' -exec cp {} $(@D) ';'

$(TLS): | $(BEARSSL) $(MUSL)
	$(call say,CC,BearSSL) scripts/build-bearssl $(BEARSSL) $@ $(CC) $(SMALL) $(LIBC_CFLAGS)

build/roots.c: scripts/roots.c | $(HEADERS) $(TLS) $(ROOTS)
	@$(CC) $(COMMON) $(SMALL) $(LIBC_CFLAGS) -o build/roots $(LIBC_FIRST) $< $(TLS) $(LIBC_LAST)
	$(call say,GEN,$@) LC_ALL=C; build/roots $(ROOTS)/*.crt >$@

# --- Tests

SANITIZED = $(MAKE) FLAVOUR=sanitized
RUN_TESTS = CREW_PROBES=$(CURDIR)/build/sanitized/probe python3 test/run.py
SECONDS   = 300

test:
	@$(MAKE) unit e2e e2e-sanitized

unit:
	@$(SANITIZED) build/sanitized/unit
	@build/sanitized/unit $(T)

e2e: all probes
	@CREW_BIN=$(CURDIR)/crew $(RUN_TESTS) test/e2e $(T)

e2e-sanitized: probes
	@$(SANITIZED) build/sanitized/crew
	@CREW_BIN=$(CURDIR)/build/sanitized/crew CREW_SANITIZED=1 $(RUN_TESTS) test/e2e $(T)

interop: all probes
	@CREW_BIN=$(CURDIR)/crew $(RUN_TESTS) --jobs 1 --timeout 3600 test/interop $(T)

probes: | $(TLS)
	@$(if $(PROBES),$(SANITIZED) -s $(PROBES:%=build/sanitized/%))

fuzz: | $(TLS)
	@$(MAKE) FLAVOUR=fuzz CC=clang $(FUZZERS:%=build/fuzz/%)
	@scripts/fuzz $(SECONDS) $(notdir $(FUZZERS))

$(OUT)/libcrew.a: $(filter-out $(OUT)/crew.o,$(OBJECTS))
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

link = $(call say,LINK,$@) mkdir -p $(@D) && $(COMPILE) -o $@ $^

$(OUT)/crew: $(OUT)/crew.o $(LIBS)
	$(link)
$(OUT)/unit: $(patsubst %.c,$(OUT)/%.o,$(wildcard test/unit/*.c)) $(LIBS)
	$(link)
$(OUT)/probe/%: $(OUT)/test/probe/%.o $(LIBS)
	$(link)
$(OUT)/fuzz/%: $(OUT)/test/fuzz/%.o $(LIBS)
	$(link) -fsanitize=fuzzer

# --- Upkeep

C_FILES = $(SOURCES) $(wildcard src/*.h src/*/*.h src/*/*/*.h scripts/*.c test/*/*.[ch])

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf crew build/release build/sanitized build/fuzz build/include build/roots*

.PHONY: all test unit e2e e2e-sanitized interop probes fuzz format clean
.PRECIOUS: $(OUT)/%.o build/deps/%
-include $(wildcard $(OUT)/*.d $(OUT)/*/*.d $(OUT)/*/*/*.d $(OUT)/*/*/*/*.d)
