"""ffmpeg's OpenCL filters against its CPU filters. Package: ffmpeg."""

import numpy as np
import numpy.typing as npt
from numpy.testing import assert_allclose

from .common import on_taiga, output_of, require_version

WIDTH, HEIGHT, FRAMES = 96, 96, 2
BLUR = "1 2 1 2 4 2 1 2 1"
FILTERS = [
    ("transpose_opencl=dir=clock", "transpose=dir=clock"),
    ("avgblur_opencl=sizeX=2:sizeY=2", "avgblur=sizeX=2:sizeY=2"),
    (f"convolution_opencl=0m={BLUR}:0rdiv=1/16", f"convolution=0m={BLUR}:0rdiv=1/16"),
    ("sobel_opencl", "sobel"),
    ("prewitt_opencl", "prewitt"),
    ("erosion_opencl", "erosion"),
    ("dilation_opencl", "dilation"),
]


def luma_after(filters: str, *options: str) -> npt.NDArray[np.int_]:
    output_of(
        "ffmpeg",
        "-y",
        "-loglevel",
        "error",
        *options,
        "-f",
        "lavfi",
        "-i",
        f"testsrc2=size={WIDTH}x{HEIGHT}",
        "-frames:v",
        str(FRAMES),
        "-vf",
        f"format=yuv420p,{filters}",
        "-f",
        "rawvideo",
        "frames.yuv",
    )
    frames = np.fromfile("frames.yuv", np.uint8).reshape(FRAMES, -1, WIDTH).astype(int)
    return frames[:, :HEIGHT][:, 3:-3, 3:-3]  # The two paths extend the edges differently.


def check_filters() -> None:
    require_version("1.2")
    for ours, reference in FILTERS:
        with on_taiga(ours):
            result = luma_after(
                f"hwupload,{ours},hwdownload,format=yuv420p",
                "-init_hw_device",
                "opencl=gpu:0.0",
                "-filter_hw_device",
                "gpu",
            )
        assert_allclose(result, luma_after(reference), atol=2, err_msg=ours)
