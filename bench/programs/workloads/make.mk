# Functions, kinds of variable, conditionals and kinds of rule, in one run.
vpath %.c src
vpath %.x nowhere
vpath %.x
VPATH = src:other
-include absent.mk made.mk
words := pear apple fig apple
words += plum
lazy = $(words) $(GIVEN)
lazy += more
maybe ?= set
shelled != echo from shell
override GIVEN += 2
export lazy
gone = 1
undefine gone
define rule
$(1).out: ; @echo $$@ $$(@D) $$(@F)
endef
define lines :=
first
second
endef
reverse = $(if $(1),$(call reverse,$(wordlist 2,9,$(1))) $(firstword $(1)))
$(foreach w,$(sort $(words)),$(eval $(call rule,$(w))))
$(info $(call reverse,$(words)) $(subst a,b,$(lazy)) $(patsubst p%,%,$(words)) $(words:e=o) $(strip  a  b ))
$(info $(filter p% fig,$(words)) $(filter-out fig,$(words)) $(findstring ig,$(words)) $(word 2,$(words)) $(lastword $(words)))
$(info $(dir a/b) $(notdir a/b) $(suffix a.c) $(basename a.c) $(addprefix x,a b) $(addsuffix y,a b) $(join a b,c d))
$(info $(wildcard src/*.c) $(realpath src) $(abspath src/../x) $(origin lazy) $(flavor lazy) $(value lazy) $(words $(words)))
$(info $(or ,a) $(and a,b) $(and a,) $(if ,a,b) $(shell echo one; echo two) $($(maybe)x) $(.VARIABLES:%=))
$(file >note,$(lines))
$(warning $(file <note))
ifeq ($(maybe),set)
  ifneq "a" "b"
    ifdef lazy
      chosen = 1
    endif
  endif
else ifndef lazy
  chosen = 2
endif
.DEFAULT_GOAL := all
.PHONY: all twice
.SUFFIXES: .in .txt
.SECONDEXPANSION:
.DELETE_ON_ERROR:
all: private local = 1
all: lazy += target
%.o: flags += pattern
all: a.o b.o fig.out a.final twice a.txt late left a.pair broken | folder
	@echo $^ $+ $? $| $< $(local) \
	  $(lazy)
a.o b.o: %.o: %.c a.h
	@echo $* $(flags) >$@
%.mid: %.c
	@cp $< $@
%.final: %.c
	@false
%.final: %.c
%.final: %.mid $$(empty)
	@cp $< $@
%.pair %.twin: %.c
	@touch $*.pair $*.twin
.in.txt:
	@cp $< $@
a.in folder: ; @touch $@
twice:: ; @echo one
twice:: ; -@false
late: $$(addsuffix .out,pear) src/*.h
left right &: ; @touch left right
broken: ; @touch $@; false
made.mk: ; @echo 'made = 1' >$@
