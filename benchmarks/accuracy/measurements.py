"""Published measurements of real cards, each with the launch that reproduces it.

The figures are from AMD's OpenCL programming and optimisation guides, the notes of the APP SDK 2.7
samples, the results that clpeak and SHOC publish, and the abstracts of Nakasato's and of Bach and
others' papers on GEMM.
"""

from dataclasses import dataclass, field

MIB = 1 << 20


@dataclass(frozen=True)
class Local:
    size: int


@dataclass(frozen=True)
class Buffer:
    size: int


@dataclass(frozen=True)
class Image:
    width: int  # In texels of 16 bytes.
    height: int


Argument = Buffer | Image | Local | int


@dataclass(frozen=True)
class Measurement:
    name: str
    card: float
    unit: str
    work: float  # Bytes or operations; unused where the unit is a time.
    macros: dict[str, str]
    arguments: list[Argument]
    items: tuple[int, ...]
    group: tuple[int, ...] = (256,)
    chip: str = "cypress"
    fitted: bool = field(default=True, kw_only=True)  # Otherwise only its order is known.


def copy(name: str, card: float, size: int, lanes: int, index: str, **more: str) -> Measurement:
    macros = {"COPY": "", "T": "float4" if lanes == 4 else "float", "INDEX": index, **more}
    buffers: list[Argument] = [Buffer(size + 1024)] * 2
    return Measurement(name, card, "GB/s", 2 * size, macros, buffers, (size // 4 // lanes,))


def copy_2d(name: str, card: float, lanes: int, width: int, group: tuple[int, int]) -> Measurement:
    row = copy(name, card, 16 * MIB, lanes, f"get_global_id(1)*{width}+GID")
    items = (width, row.items[0] // width)
    return Measurement(name, card, row.unit, row.work, row.macros, row.arguments, items, group,
                       fitted=False)


def vector(scalar: str, lanes: int) -> dict[str, str]:
    return {"S": scalar, "T": scalar + (str(lanes) if lanes > 1 else ""), "SUM": f"SUM{lanes}"}


def read(lanes: int, card: float) -> Measurement:
    macros = {"READ": "", **vector("float", lanes)}
    size = 128 * MIB
    return Measurement(f"clpeak-cyp-read-{macros['T']}", card, "GB/s", size, macros,
                       [Buffer(size // 16), Buffer(size)], (size // 64 // lanes,))


def chain(scalar: str, lanes: int, card: float) -> Measurement:
    macros = {
        "CHAIN": "X256(STEP,0)" * (4 // lanes),
        "LANES": "(T)(0,1,2,3)" if lanes > 1 else "0",
        **vector(scalar, lanes),
    }
    # An eighth of the published launch: the rate of a chain does not depend on how many run.
    return Measurement(f"clpeak-cyp-mad-{macros['T']}", card, "Gop/s", 4096 * MIB, macros,
                       [Buffer(8 * MIB), Buffer(64)], (MIB,))


def constants(name: str, card: float, index: str) -> Measurement:
    return Measurement(name, card, "GB/s", 4096 * MIB, {"CONSTANTS": "", "INDEX": index},
                       [Buffer(16 * MIB), Buffer(5120), 0], (MIB,), (64,))


def count(name: str, card: float, counter: str) -> Measurement:
    return Measurement(name, card, "ms", 0, {"COUNT": counter}, [Buffer(4), Buffer(64 * MIB), 0],
                       (16 * MIB,))


def gemm(name: str, card: float, scalar: str, block: int, steps: int) -> Measurement:
    size, lanes = 2048, 4 if scalar == "float" else 2
    texels = block // lanes
    shape = {"N": size, "LANES": lanes, "ROWS": texels, "COLUMNS": texels, "STEPS": steps}
    macros = {"GEMM": "", "TEXEL": f"as_{scalar}{lanes}", **vector(scalar, lanes)}
    macros |= {key: str(value) for key, value in shape.items()}
    matrix = Image(size // lanes, size)
    return Measurement(name, card, "Gop/s", 2 * size**3, macros,
                       [Buffer(16 * matrix.width * size), matrix, matrix], (size // block,) * 2,
                       (8, 8), fitted=False)


def sweep(name: str, card: float, writes: bool, strided: bool) -> Measurement:
    trips = 512 if strided else 1024
    macros = {
        "SWEEP": "out" if writes else "sum+=in",
        "EFFECT": "=GID" if writes else "",
        "LAST": "" if writes else "out[GID]=sum",
        "FIRST": "GID*1024" if strided else "GID",
        "APART": "1" if strided else "size",
    }
    arguments: list[Argument] = [Buffer(64 * MIB), Buffer(64 * MIB), trips, 16 * MIB - 1]
    return Measurement(name, card, "GB/s", 25600 * trips * 64, macros, arguments, (25600,))


def peak(name: str, card: float, scalar: str, chip: str) -> Measurement:
    return Measurement(name, card, "Gop/s", MIB * 8 * 480, {"PEAK": "", "T": scalar},
                       [Buffer(8 * MIB), 8], (MIB,), (128,), chip, fitted=False)


MEASUREMENTS = [
    copy("copy-f1", 96, 16 * MIB, 1, "GID"),
    copy("copy-f1-complete", 18, 16 * MIB, 1, "GID", NEVER_ATOMIC=""),
    copy("copy-f4", 127, 16 * MIB, 4, "GID"),
    copy("copy-f1-rotated", 93, 16 * MIB, 1, "LID%16==0?GID+15:GID-1"),
    copy("copy-f1-offset1", 92.0, 16 * MIB, 1, "GID+1"),
    copy("copy-f1-offset64", 96.1, 16 * MIB, 1, "GID+64"),
    copy("copy-f1-1MiB", 80.0, MIB, 1, "GID"),
    copy("copy-f1-36MiB", 96.5, 36 * MIB, 1, "GID"),
    copy("copy-f4-36MiB", 128.5, 36 * MIB, 4, "GID"),
    read(1, 127.53),
    read(4, 94.18),
    read(16, 34.23),
    chain("float", 1, 542.26),
    chain("float", 4, 2139.41),
    chain("double", 1, 540.76),
    chain("double", 4, 535.31),
    chain("int", 1, 270.28),
    chain("int", 4, 540.12),
    constants("const-static", 4200, "0"),
    constants("const-uniform", 1078.97, "first"),
    constants("const-linear", 620.306, "GID%64"),
    Measurement("lds-linear", 865.792, "GB/s", 2048 * MIB, {"LDS_READ": ""},
                [Buffer(8 * MIB), Local(2560)], (MIB,), (64,)),
    count("atomic-global-all", 357.597, "global uint*"),
    count("atomic-counter-all", 1.4425, "counter32_t"),
    sweep("shoc-cyp-read-coalesced", 141.556, writes=False, strided=False),
    sweep("shoc-cyp-write-coalesced", 52.1161, writes=True, strided=False),
    sweep("shoc-cyp-read-strided", 30.9829, writes=False, strided=True),
    sweep("shoc-cyp-write-strided", 5.90244, writes=True, strided=True),
    Measurement("shoc-cyp-lds-write", 921.658, "GB/s", 25600 * 3000 * 64, {"LDS_WRITE": ""},
                [Buffer(MIB), 3000], (25600,)),
    copy_2d("copy2d-float-best", 93, 1, 1024, (64, 1)),
    copy_2d("copy2d-float-worst", 0.3, 1, 8192, (1, 64)),
    copy_2d("copy2d-float4-best", 122, 4, 1024, (64, 1)),
    copy_2d("copy2d-float4-worst", 7, 4, 1024, (1, 64)),
    peak("shoc-cyp-maxflops-sp", 2544.9, "float", "cypress"),
    peak("shoc-red-maxflops-sp", 593.721, "float", "redwood"),
    peak("shoc-cyp-maxflops-dp", 517.633, "double", "cypress"),
    gemm("nakasato-dgemm", 470, "double", block=4, steps=2),
    gemm("nakasato-sgemm", 2000, "float", block=8, steps=2),
    gemm("caldgemm", 497, "double", block=4, steps=4),
    Measurement("clpeak-cyp-launch", 117.88, "us", 0, read(1, 0).macros,
                [Buffer(MIB), Buffer(MIB)], (5120,), fitted=False),
]
