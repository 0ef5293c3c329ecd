// piglit's include-directories test needs a header of this name, which Debian's package leaves out.
#define BUILD_OPT 1
