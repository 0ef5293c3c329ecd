"""OpenCV's UMat against its own CPU path. Package: python3-opencv."""

import os
from typing import Any, Callable

import cv2
import numpy as np
from numpy.testing import assert_allclose

from .common import on_taiga

ROTATION = cv2.getRotationMatrix2D((60, 40), 90, 1)

# Each with the difference that OpenCV's two paths may have in rounding.
OPERATIONS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "addWeighted": (lambda image: cv2.addWeighted(image, 0.3, image, 0.4, 5), 1),
    "cvtColor": (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), 1),
    "medianBlur": (lambda image: cv2.medianBlur(image, 3), 0),
    "GaussianBlur": (lambda image: cv2.GaussianBlur(image, (5, 5), 1.5), 2),
    "Sobel": (lambda image: cv2.Sobel(image, cv2.CV_32F, 1, 0), 1e-3),
    "erode": (lambda image: cv2.erode(image, np.ones((3, 3), np.uint8)), 0),
    "resize": (lambda image: cv2.resize(image, (200, 150)), 1),
    "warpAffine": (lambda image: cv2.warpAffine(image, ROTATION, (128, 96)), 1),
    "transpose": (cv2.transpose, 0),
    "pyrDown": (cv2.pyrDown, 1),
    "equalizeHist": (lambda image: cv2.equalizeHist(cv2.extractChannel(image, 0)), 1),
    "integral": (lambda image: cv2.integral(cv2.extractChannel(image, 1)), 0),
}


def check_umat() -> None:
    os.environ.update(
        OPENCV_OPENCL_DEVICE="Taiga:GPU:0",
        OPENCV_OPENCL_CACHE_ENABLE="0",
        OPENCV_OPENCL_RAISE_ERROR="1",
    )
    image = np.random.default_rng(3).integers(0, 256, (96, 128, 3), np.uint8)
    for name, (operation, tolerance) in OPERATIONS.items():
        with on_taiga(name):
            result = operation(cv2.UMat(image)).get()
        assert_allclose(result.astype(float), operation(image), atol=tolerance, err_msg=name)
