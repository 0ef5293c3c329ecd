"""--perturb: each freedom is taken, within its bounds, and right kernels stay right."""

import itertools
import math
import unittest

import numpy as np

from testing.command import SOURCE, CommandTest

SEEDS = range(4)
LISTING = """.version 1
.kernel "k"
ALU:
    0  x: LSHL_INT R0.x, R0.x, 2
TEX:
       RD_SCATTER R1, VEC_PTR[0+R0.x]
ALU:
    1  {}
MEM_EXPORT_WRITE_IND: VEC_PTR[0+R0.x].x___, R2 ELEM_SIZE(3)
END_OF_PROGRAM
"""


def hard_doubles(random, count):
    """Of every size, many with a significand that is nearly all zeros or all ones."""
    edges = random.choice([0, 1, 2, 1022, 1023, 1024, 2045, 2046, 2047], count)
    exponents = np.choose(
        random.integers(0, 3, count),
        [edges, random.integers(0, 2048, count), random.integers(900, 1100, count)],
    )
    few, many = random.integers(0, 8, count), random.integers(0, 2**52, count)
    fractions = np.choose(random.integers(0, 5, count), [few, ~few, many << 30, many, many])
    bits = random.integers(0, 2, count) << 63 | exponents << 52 | fractions & 2**52 - 1
    return bits.view(np.float64)


class Perturbation(CommandTest):
    def run_kernel(self, body, options, kind="uint", items=256, data=None):
        self.write(
            "k.cl",
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
            f"kernel void k(global {kind}* out, local {kind}* shared) {{\n"
            f"  uint i = get_global_id(0);\n  {body}\n}}",
        )
        if data is not None:
            np.save(self.folder / "in.npy", data)
        out = f"{kind}[{items}]" if data is None else "in.npy"
        self.taiga(
            f"exec k.cl --global {items} --local 128 out={out} shared={kind}[128] "
            f"--save out=out.npy {options}"
        )
        return np.load(self.folder / "out.npy")

    def results(self, body, **launch):
        return [self.run_kernel(body, f"--perturb {seed}", **launch) for seed in SEEDS]

    def opcode_results(self, bundle, operands):
        """R2.x, by seed and lane. R1.x is the operand; of a double, R1.y is the high dword."""
        self.write("k.s", LISTING.format(bundle))
        dwords = np.ascontiguousarray(operands).view(np.uint32).reshape(len(operands), -1)
        data = np.zeros((64, 4), np.uint32)
        data[: len(dwords), : dwords.shape[1]] = dwords
        np.save(self.folder / "in.npy", data.ravel())
        results = []
        for seed in range(12):
            self.taiga(f"exec k.s --global 64 g=in.npy --save g=out.npy --perturb {seed}")
            results.append(np.load(self.folder / "out.npy").reshape(64, 4)[: len(dwords), 0])
        return np.array(results)

    def choices(self, bundle, operands):
        return [set(lane) for lane in self.opcode_results(bundle, operands).T]

    def test_kernels_that_work_by_luck_differ_and_each_seed_repeats(self):
        lucky = {
            "groups": "if (get_local_id(0) == 0) out[0] = i;",
            "wavefronts": "if (i == 0 || i == 64) out[0] = i;",
            "lanes": "if (i < 64) out[0] = i;",
            "order of atomics": "out[i] = i > 0 && i < 64 ? atomic_inc(out) : 0;",
            "local memory": "out[i] = shared[5];",
            "scratch": "uint a[100]; a[i % 100] = 1; out[i] = a[(i + 1) % 100];",
            "conversions": "out[i] = (int)(1e10f + i);",
        }
        for name, body in lucky.items():
            with self.subTest(name):
                results = [
                    self.run_kernel(body, f"--perturb {seed}", items=1024) for seed in range(8)
                ]
                self.assertGreater(len({each.tobytes() for each in results}), 1)
                self.assertEqual(
                    list(self.run_kernel(body, "--perturb 0", items=1024)), list(results[0])
                )

    def test_approximations_stay_beside_the_true_value(self):
        x = np.random.default_rng(1).uniform(0.5, 9, 256).astype(np.float32)
        x[0] = 4
        exact = np.sqrt(x.astype(np.float64))
        results = self.results("out[i] = native_sqrt(out[i]);", kind="float", data=x)
        self.assertGreater(len({each.tobytes() for each in results}), 1)
        for each in results:
            self.assertTrue(np.all(abs(each - exact) < np.spacing(exact.astype(np.float32))))
            self.assertEqual(each[0], 2)

    def test_estimates_of_doubles_lie_on_either_side(self):
        x = np.array([3, 0.7, 1e300, 1, 4])
        functions = {"RECIP": 1 / x, "RECIPSQRT": 1 / np.sqrt(x), "SQRT": np.sqrt(x)}
        functions |= {f"{name}_CLAMPED": functions[name] for name in ("RECIP", "RECIPSQRT")}
        for name, exact in functions.items():
            with self.subTest(name):
                sides = [{bits >> 32, (bits + 2**32 - 1) >> 32} for bits in exact.view(np.int64)]
                self.assertEqual(self.choices(f"t: {name}_64 R2.x, R1.y, R1.x", x), sides)
        clamped = self.choices("t: RECIP_CLAMPED_64 R2.x, R1.y, R1.x", np.zeros(1))
        self.assertEqual(clamped, [{0x7FEFFFFF}])

    def test_a_half_is_either_neighbour(self):
        x = np.float32([1.0001, -1.0009, 1e-9, 65510, 1e9, 1.5, -np.inf])
        huge = {0x7BFF, 0x7C00}
        self.assertEqual(
            self.choices("x: FLT32_TO_FLT16 R2.x, R1.x", x),
            [{0x3C00, 0x3C01}, {0xBC00, 0xBC01}, {0, 1}, huge, huge, {0x3E00}, {0xFC00}],
        )

    def test_conversions_keep_only_what_the_manual_promises(self):
        x = np.float32([-3e9, -0.5, 5e9, np.inf, -np.inf, np.nan])
        anything, least, most = None, 2**31, 2**31 - 1
        promises = {
            "x: FLT_TO_INT": [anything, {0}, anything, {most}, {least}, {0}],
            "t: FLT_TO_UINT": [anything, {0}, {2**32 - 1}, {2**32 - 1}, {0}, {0}],
            "x: FLT_TO_INT_FLOOR": [{least, least + 1}, {2**32 - 1}, {most}, {most}],
            "x: FLT_TO_INT_RPI": [{least, least + 1}, {0}, {most}, {most}],
        }
        for opcode, expected in promises.items():
            found = self.choices(f"{opcode} R2.x, R1.x", x[: len(expected)])
            self.assertEqual([each if len(each) < 12 else anything for each in found], expected)

    def test_integer_reciprocals_are_approximate(self):
        for opcode, scale, x in ("UINT", 2**32, [3, 1000, 0]), ("INT", 2**31, [3, -7, 0]):
            results = self.opcode_results(f"t: RECIP_{opcode} R2.x, R1.x", np.int32(x))
            self.assertEqual(len(set(results[:, 2])), len(results))
            for divisor, found in zip(x[:2], results.view(np.int32).T):
                self.assertGreater(len(set(found)), 1)
                exact = scale / divisor
                self.assertLessEqual(max(abs(found - exact)), abs(exact) * 2**-23 + 1)

    def test_nans_differ_where_the_manual_is_silent(self):
        floats, doubles = np.float32([np.inf]), np.array([-1.0])
        quiet_nans = [
            ("x: ADD R2.x, R1.x, -R1.x", floats, 0x7FC00000),
            ("t: SQRT_IEEE R2.x, -R1.x", floats, 0x7FC00000),
            ("x: FLT32_TO_FLT16 R2.x, R1.x", np.float32([np.nan]), 0x7E00),
            ("t: SQRT_64 R2.x, R1.y, R1.x", doubles, 0x7FF80000),
        ]
        for bundle, operand, quiet in quiet_nans:
            (found,) = self.choices(bundle, operand)
            self.assertGreater(len(found), 6, bundle)
            self.assertEqual({each & quiet for each in found}, {quiet})
            self.assertEqual(len({each < 2 ** quiet.bit_length() for each in found}), 2)
        difference = "x: ADD_64 ____, R1.y, -R1.y\ny: ADD_64 ____, R1.x, R1.x\n2 x: MOV R2.x, PV.y"
        x = np.array([0x7FF0 << 48, 0x7FF81234 << 32]).view(np.float64)
        self.assertEqual(self.choices(difference, x), [{0xFFF80000}, {0xFFF80000, 0x7FF81234}])
        self.assertEqual(self.choices("x: MOV R2.x, R1.x", np.uint32([0xFFC00000])), [{0xFFC00000}])

    def test_doubles_are_divided_and_rooted_exactly(self):
        x = hard_doubles(np.random.default_rng(3), 2**18)
        with np.errstate(all="ignore"):
            exact = np.column_stack([x[::2] / x[1::2], np.sqrt(x[::2])]).ravel()
        body = "double a = out[2 * i]; out[2 * i] = a / out[2 * i + 1]; out[2 * i + 1] = sqrt(a);"
        for each in self.results(body, kind="double", items=2**17, data=x):
            np.testing.assert_array_equal(each, exact)

    def test_halves_are_stored_exactly_in_each_rounding_mode(self):
        halves = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float32)
        steps = np.minimum(halves, np.float32(65536))
        marks = np.append(steps[1:], (steps[:-1] + steps[1:]) / 2).view(np.uint32)
        x = np.concatenate([marks - 1, marks, marks + 1]).view(np.float32)
        x = np.append(x, np.resize(np.float32([0, 1e-30, 1e30, np.inf]), 128))
        with np.errstate(over="ignore"):
            nearest = x.astype(np.float16).view(np.uint16).astype(np.uint32)
        inner = np.searchsorted(halves, x, side="right") - 1
        outer = np.searchsorted(halves, x)
        modes = {"rte": (nearest, nearest), "rtz": (inner, inner)}
        modes |= {"rtp": (outer, inner), "rtn": (inner, outer)}
        for mode, (positive, negative) in modes.items():
            body = f"vstore_half2_{mode}((float2)(out[i], -out[i]), i, (global half*)out);"
            for each in self.results(body, kind="float", items=len(x), data=x):
                expected = positive | (negative | 0x8000) << 16
                np.testing.assert_array_equal(each.view(np.uint32), expected, mode)

    def test_every_saturating_conversion_is_exact(self):
        sizes = [0.4, 1, 1.5, 300, 7e4, 2**31, 3e9, 2**32, 1e15, 2**63, 2**64, 1e30]
        x = np.float32([*sizes, *np.negative(sizes)])
        ranges = {}
        for name, bits in ("char", 8), ("short", 16), ("int", 32), ("long", 64):
            ranges[name] = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
            ranges[f"u{name}"] = 0, 2**bits - 1
        modes = {"rtz": math.trunc, "rte": round, "rtp": math.ceil, "rtn": math.floor}
        body, expected = "float x = as_float((uint)out[64 * i]); out += 64 * i;", []
        for source, name, mode in itertools.product(("float", "double"), ranges, modes):
            body += f"*out++ = convert_{name}_sat_{mode}(({source})x);"
            low, high = ranges[name]
            expected.append([min(max(modes[mode](float(each)), low), high) % 2**64 for each in x])
        data = np.repeat(np.resize(x, 128).view(np.uint32).astype(np.uint64), 64)
        for each in self.results(body, kind="ulong", items=128, data=data):
            self.assertEqual(each.reshape(128, 64)[: len(x)].T.tolist(), expected)

    def test_division_and_saturation_are_right_whatever_the_card_does(self):
        random = np.random.default_rng(2)
        pairs = random.integers(1, 2**32, (8192, 2)) >> random.integers(0, 31, (8192, 2)) | 1
        pairs = pairs.astype(np.uint32)
        for each in self.results("out[2 * i] /= out[2 * i + 1];", items=8192, data=pairs.ravel()):
            self.assertEqual(list(each[::2]), list(pairs[:, 0] // pairs[:, 1]))
        for each in self.results("out[i] = convert_int_sat(1e10f + i);"):
            self.assertEqual(set(each), {2**31 - 1})

    def test_a_division_that_trusts_the_reciprocal_fails(self):
        """The stored binary has a sequence that takes RECIP_UINT for the exact floor."""
        launch = f"exec {SOURCE}/runtime/stored/divide-1.bin --global 4096 --save q=q.npy"
        x = 2**32 - 1 - np.arange(4096) * 7919
        exact = list(x // (np.arange(4096) + 3))
        for options, is_right in ("", True), ("--perturb 1", False):
            self.taiga(f"{launch} q=uint[4096] {options}")
            self.assertEqual(list(np.load(self.folder / "q.npy")) == exact, is_right)

    def test_tools_follow_the_same_order(self):
        body = "if (get_local_id(0) == 0) out[0] = i;"
        self.write(
            "commands", "catch end\ncontinue\nwatch out[0]\nreverse-continue\nreverse-continue\n"
        )
        for tool in "--check", "--timing", "--debug-commands commands":
            self.assertEqual(
                *(
                    self.run_kernel(body, f"--perturb 3 {each}", items=4096)[0]
                    for each in ("", tool)
                )
            )

    def test_a_bad_seed_is_refused(self):
        self.assertIn("'x' is not a whole number", self.taiga("run --perturb x -- true", 2))


if __name__ == "__main__":
    unittest.main()
