"""The reference detector: YOLO11n on the whole frame, in fp32 on onnxruntime.

Runs in its own environment. It prints the seconds from file to boxes for each path that it reads.
Only the export uses Ultralytics: the timed path is bare OpenCV and onnxruntime, which is quicker.
The weights are untrained, so no box reaches suppression, which also favours the reference.
"""

import os
import sys
import tempfile
import time
from contextlib import redirect_stdout

scratch = tempfile.TemporaryDirectory()
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=scratch.name,
)

import cv2
import numpy as np
import onnxruntime

SHAPE = 2048, 1536


def export() -> str:
    from ultralytics import YOLO, settings
    from ultralytics.nn.tasks import DetectionModel

    settings.update({"sync": False})
    yolo = YOLO("yolo11n.yaml")
    one_class = DetectionModel("yolo11n.yaml", nc=1, verbose=False)
    one_class.args, one_class.task = yolo.model.args, "detect"
    yolo.model = one_class
    os.chdir(scratch.name)
    return yolo.export(format="onnx", imgsz=SHAPE)


def detect(session: onnxruntime.InferenceSession, path: str) -> object:
    image = cv2.imread(path)
    if image.shape[1] > image.shape[0]:
        image = cv2.transpose(image)
    blob = cv2.dnn.blobFromImage(image, 1 / 255, SHAPE[::-1], swapRB=True)
    (output,) = session.run(None, {"images": blob})[0]
    likely = output[:, output[4] > 0.25]
    return cv2.dnn.NMSBoxes(np.ascontiguousarray(likely[:4].T), likely[4], 0.25, 0.5)


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        model = export()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(sys.argv[1])
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows our turn
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    for line in sys.stdin:
        started = time.perf_counter()
        detect(session, line.rstrip("\n"))
        print(time.perf_counter() - started, flush=True)
