# The probe and the wrappers must load on glibc 2.17, wherever they are built.
#
# Later releases moved some functions into libc, under new versions. So we link against empty
# copies of the libraries that had them before, and the references get no version. Every glibc
# still has libraries of those names. The reference to _dl_find_object is weak.

OLD_FUNCTIONS_libdl.so.2 := dladdr dladdr1 dlerror dlinfo dlopen dlsym dlvsym _dl_find_object
OLD_FUNCTIONS_libpthread.so.0 := pthread_attr_getstack pthread_getattr_np pthread_getspecific \
    pthread_key_create pthread_mutex_trylock pthread_once pthread_setspecific pthread_sigmask

OLD_GLIBC := $(BUILD)/obj/old-glibc
OLD_LIBRARIES := $(OLD_GLIBC)/libdl.so.2 $(OLD_GLIBC)/libpthread.so.0

$(OLD_LIBRARIES): agents/probe/old_glibc.mk | $(READY)
	@mkdir -p $(@D)
	printf 'void %s(void) {}\n' $(OLD_FUNCTIONS_$(@F)) | \
	    $(CC) -shared -fPIC -nostdlib -Wl,-soname,$(@F) -x c - -o $@

# Some linkers choose forms of relocation that only new loaders know. Others lack these options.
OLD_RELOCATIONS = $(shell for option in nopack-relative-relocs nomark-plt; do \
    $(CC) -shared -nostdlib -Wl,--fatal-warnings,-z,$$option -x c /dev/null \
        -o $(OLD_GLIBC)/$(@F) 2>/dev/null && echo -Wl,-z,$$option; done)
