"""Which builds of the kernels this processor can run."""

# Not `__builtin_cpu_supports`: as Zig links it, that says no to everything.
cdef extern from *:
    """
    #if WM_X86_LEVELS
    #include <cpuid.h>
    #define HAS(found, wanted) (((found) & (wanted)) == (wanted))
    static int count_levels(void) {
        unsigned a, b, c, d, saved;  /* `saved`: the registers that the system keeps for a thread */
        const unsigned YMM = 0x06, ZMM = 0xe6;
        if (!__get_cpuid(1, &a, &b, &c, &d) || !HAS(c, bit_OSXSAVE | bit_AVX | bit_POPCNT))
            return 1;
        __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
        if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 1;
        if (!HAS(saved, YMM) || !HAS(b, bit_AVX2 | bit_BMI | bit_BMI2)) return 1;
        return HAS(saved, ZMM) && HAS(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)
            ? 3 : 2;
    }
    #else
    static int count_levels(void) { return 1; }
    #endif
    """
    int count_levels()


def supported_levels():
    """How many of `wmcore.LEVELS`, from the lowest, are built and safe to run here."""
    return count_levels()
