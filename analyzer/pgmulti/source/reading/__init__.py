"""Opens files and pipes as text, and reads them a part at a time within stated limits."""
