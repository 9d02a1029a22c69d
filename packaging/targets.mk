# Installing, the source archive and the Debian package.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*SOUNDER_VERSION "\(.*\)"/\1/p' base/version.h)
RELEASE := sounder-$(VERSION)

.PHONY: install uninstall dist deb

$(BUILD)/sounder.1: packaging/write-man-page $(BUILD)/bin/sounder
	$^ > $@

# The shell takes the paths from its environment, so that they may hold any character.
install uninstall: export TARGET := $(DESTDIR)$(PREFIX)
install: export PREFIX := $(PREFIX)

install: all $(BUILD)/sounder.1
	packaging/install $(BUILD)

uninstall:
	packaging/install --remove

dist: | $(READY)
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

# dpkg-buildpackage writes beside the source, so it gets a copy.
deb: dist
	rm -rf $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	mv $(BUILD)/deb/sounder_$(VERSION)_*.deb $(BUILD)/
