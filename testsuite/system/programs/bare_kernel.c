/* Stands in for a BLAS: its kernel is assembly without unwind tables, and has a buffer of 28 KiB on
 * the stack. */
void spin_kernel(long turns);
double multiply(long turns);

__asm__(
    ".text\n .type spin_kernel, @function\n"
    "spin_kernel: push %rbx\n push %rbp\n mov %rsp, %rbx\n sub $28800, %rsp\n and $-4096, %rsp\n"
    "mov %rdi, %rbp\n"
    "1: dec %rbp\n jg 1b\n"
    "mov %rbx, %rsp\n pop %rbp\n pop %rbx\n ret\n");

double multiply(long turns)
{
    spin_kernel(turns);
    return 1;
}
