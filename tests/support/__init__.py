"""What the tests share: the case files, throwaway PostgreSQL servers, and reading what those did."""
