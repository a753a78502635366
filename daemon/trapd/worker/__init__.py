"""The child process that has the camera and the detector.

It can be killed when a camera hangs, and it ends between photos, taking its memory with it.
"""
