"""--mode=solve: reads one short cipher by searching for its key. It never imports TensorFlow."""
