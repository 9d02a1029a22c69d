/* Uses only functions of Python's stable interface and its list of threads, which are the same from
 * version 3.9 on. */
#include "agents/probe/mpi/python.h"

#include "agents/probe/mpi/call.h"

#include <dlfcn.h>
#include <errno.h>

#define PYTHON_FUNCTIONS(X)                                                                        \
    X(int, Py_IsInitialized, (void))                                                               \
    X(void *, PyGILState_GetThisThreadState, (void))                                               \
    X(void *, PyInterpreterState_Head, (void))                                                     \
    X(void *, PyInterpreterState_ThreadHead, (void *))                                             \
    X(void *, PyThreadState_Next, (void *))                                                        \
    X(int, PyGILState_Ensure, (void))                                                              \
    X(void, PyGILState_Release, (int))                                                             \
    X(void *, PyErr_Occurred, (void))                                                              \
    X(void, PyErr_Clear, (void))                                                                   \
    X(void *, PyEval_GetFrame, (void))                                                             \
    X(void *, PyFrame_GetCode, (void *))                                                           \
    X(int, PyFrame_GetLineNumber, (void *))                                                        \
    X(void *, PyObject_GetAttrString, (void *, const char *))                                      \
    X(const char *, PyUnicode_AsUTF8AndSize, (void *, long *))                                     \
    X(void, Py_DecRef, (void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define DECLARE_FUNCTION(type, name, parameters) static type(*name) parameters;
PYTHON_FUNCTIONS(DECLARE_FUNCTION)

enum { MOST_CODES = 4096 };

/* The interpreter may be the program itself, or a library in a local scope. RTLD_DEFAULT would keep
 * it loaded. */
static void *find(const char *name)
{
    void *found = dlsym(dlopen(NULL, RTLD_LAZY), name);
    return found ? found : sounder_wrappers.probe->find_hidden(name);
}

bool python_is_binding(const char *path)
{
    bool found = strstr(path, "/mpi4py/MPI.");
#define FIND_FUNCTION(type, name, parameters)                                                      \
    found = found && ((name) = (__typeof__(name))find(#name));
    PYTHON_FUNCTIONS(FIND_FUNCTION)
    return found;
}

static uint32_t text_of(void *code, const char *attribute)
{
    void *text = PyObject_GetAttrString(code, attribute);
    uint32_t start = text ? sounder_wrappers.probe->text(PyUnicode_AsUTF8AndSize(text, NULL)) : 0;
    Py_DecRef(text);
    PyErr_Clear();
    return start;
}

/* A code object that is on record keeps its reference, so that its address stays its own. */
static bool describe(void *frame, struct script_line *line)
{
    static struct map codes;
    void *code = PyFrame_GetCode(frame);
    struct slot *slot = map_find(&codes, (uint64_t)code);
    if (!slot && codes.count < MOST_CODES && (slot = map_add(&codes, (uint64_t)code))) {
        slot->counts[0] = text_of(code, "co_name");
        slot->counts[1] = text_of(code, "co_filename");
    } else {
        Py_DecRef(code);
    }
    if (slot)
        *line = (struct script_line){slot->counts[0], slot->counts[1],
                                     (uint32_t)PyFrame_GetLineNumber(frame)};
    return slot && line->function;
}

/* mpi4py has given up the interpreter's lock. With other threads about, taking it back could wait.
 */
bool python_line(struct script_line *line)
{
    void *own = Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
    if (!own || PyInterpreterState_ThreadHead(PyInterpreterState_Head()) != own ||
        PyThreadState_Next(own))
        return false;
    int saved = errno, state = PyGILState_Ensure();
    void *frame = PyErr_Occurred() ? NULL : PyEval_GetFrame();
    bool found = frame && describe(frame, line);
    PyGILState_Release(state);
    errno = saved;
    return found;
}
