"""Random PL/pgSQL programs over one schema. Which of their marks they set is for the server to say."""
