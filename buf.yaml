version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_FIELD
    - COMMENT_RPC
    - COMMENT_SERVICE
  ignore:
    - proto/google
breaking:
  use:
    - FILE
    - WIRE_JSON
  # These only name generated code, and were set after 0.1.0. The changelog has the step for clients.
  except:
    - FILE_SAME_CSHARP_NAMESPACE
    - FILE_SAME_GO_PACKAGE
    - FILE_SAME_JAVA_MULTIPLE_FILES
    - FILE_SAME_JAVA_OUTER_CLASSNAME
    - FILE_SAME_JAVA_PACKAGE
