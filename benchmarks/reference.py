"""The reference detector: YOLO11n on the whole frame, on onnxruntime.

Runs in its own environment. For each path that it reads, it prints the seconds from file to boxes
in fp32 and in INT8. Only the export uses Ultralytics: the timed path is bare OpenCV and
onnxruntime, which is quicker. The weights are untrained, so no box reaches suppression, which also
favours the reference.
"""

import sys
import time
from contextlib import redirect_stdout

import cv2
import numpy as np
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

SHAPE = 2048, 1536


class Calibration(CalibrationDataReader):
    def __init__(self) -> None:
        self.left = [{"images": np.random.default_rng(0).random((1, 3, *SHAPE), np.float32)}]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self.left.pop() if self.left else None


def export() -> list[str]:
    """Into the working folder, with yolo11n.pt for a cold start."""
    from ultralytics import YOLO, settings
    from ultralytics.nn.tasks import DetectionModel

    settings.update({"sync": False})
    yolo = YOLO("yolo11n.yaml")
    one_class = DetectionModel("yolo11n.yaml", nc=1, verbose=False)
    one_class.args, one_class.task = yolo.model.args, "detect"
    yolo.model = one_class
    yolo.save("yolo11n.pt")
    fp32 = yolo.export(format="onnx", imgsz=SHAPE)
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8}
    quantize_static(fp32, "int8.onnx", Calibration(), per_channel=True, **types)
    return [fp32, "int8.onnx"]


def seconds_to_detect(session: onnxruntime.InferenceSession, path: str) -> float:
    started = time.perf_counter()
    image = cv2.imread(path)
    if image.shape[1] > image.shape[0]:
        image = cv2.transpose(image)
    blob = cv2.dnn.blobFromImage(image, 1 / 255, SHAPE[::-1], swapRB=True)
    (output,) = session.run(None, {"images": blob})[0]
    likely = output[:, output[4] > 0.25]
    cv2.dnn.NMSBoxes(np.ascontiguousarray(likely[:4].T), likely[4], 0.25, 0.5)
    return time.perf_counter() - started


if __name__ == "__main__":
    threads = int(sys.argv[1])
    cv2.setNumThreads(threads)
    with redirect_stdout(sys.stderr):
        models = export()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows our turn
    sessions = [onnxruntime.InferenceSession(m, options, ["CPUExecutionProvider"]) for m in models]
    for line in sys.stdin:
        print(*(seconds_to_detect(session, line.rstrip("\n")) for session in sessions), flush=True)
