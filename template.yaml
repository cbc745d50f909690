AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: QueueFlow on Lambda and Fargate, over a PostgreSQL database that it does not own. See docs/aws.md.

Parameters:
  SecretArn:
    Type: String
    AllowedPattern: "arn:[a-z-]+:secretsmanager:.+"
    Description: The full ARN of a JSON secret with database_url, worker_token and the keys that other parameters ask for.
  SecretVersionId:
    Type: String
    MinLength: 32
    Description: The version of that secret to use. Changing it is what makes a new value take effect.
  SecretKeyArn:
    Type: String
    Default: ""
    Description: The secret's KMS key, if it is not the account's default.
  TenantAuth:
    Type: String
    Default: api_keys
    AllowedValues: [api_keys, jwt_secret, both]
    Description: Which of the secret's keys authenticate tenants.
  UseListenUrl:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Give the daemon the secret's listen_url, a direct connection, when database_url is a pooler's.
  UsePush:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Have the daemon push jobs, as the secret's push and push_secret say.

  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets that reach the database and have a way out of the VPC.
  SecurityGroupIds:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: Security groups that the database admits, and that allow HTTPS out.
  FunctionsInVpc:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: False keeps the functions out of the VPC, for a database with a public address.
  DaemonPublicIp:
    Type: String
    Default: DISABLED
    AllowedValues: [ENABLED, DISABLED]
    Description: ENABLED is the daemon's way out of a public subnet.

  ApiConcurrency:
    Type: Number
    Default: 40
    MinValue: 0
    Description: Reserved instances of api; each allows 10 requests a second. 0 reserves none and sets no limit.
  LeaseConcurrency:
    Type: Number
    Default: 20
    MinValue: 0
    Description: The same for lease. Each waiting worker occupies one.
  EventsConcurrency:
    Type: Number
    Default: 10
    MinValue: 0
    Description: The same for events. Each open stream occupies one.
  MemorySize:
    Type: Number
    Default: 128
    MinValue: 128
    MaxValue: 10240
    Description: Each function's memory in MB, which also sets its share of a CPU.

  DaemonRepository:
    Type: String
    Description: The name of the ECR repository with the daemon's image, in this account and region.
  DaemonTag:
    Type: String
    Description: The tag of that image, built for arm64 from the same code as the functions.
  DaemonCount:
    Type: Number
    Default: 1
    MinValue: 1
    Description: How many daemons run.

  DefaultQueue:
    Type: String
    Default: default
    Description: The queue for jobs that name none.
  MaxBatch:
    Type: Number
    Default: 1000
    MinValue: 1
    MaxValue: 10000
    Description: Most jobs in a batch or a bulk action.
  CorsOrigins:
    Type: String
    Default: ""
    Description: Web origins that may call the API, separated by commas.
  RetentionHours:
    Type: Number
    Default: 0
    MinValue: 0
    Description: How long finished jobs are kept. 0 is for ever.
  DlqRetentionHours:
    Type: Number
    Default: 0
    MinValue: 0
    Description: How long unreplayed dead letters are kept. 0 is for ever.
  PushConcurrency:
    Type: Number
    Default: 10
    MinValue: 1
    MaxValue: 10000
    Description: Most requests in flight for each pushed queue, from each daemon.
  LogLevel:
    Type: String
    Default: info
    AllowedValues: [debug, info, warn, error]
    Description: At error, the alarm on the daemon's upkeep sees nothing.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 731, 1827, 3653]
    Description: How long logs are kept.
  AlarmTopicArn:
    Type: String
    Default: ""
    Description: An SNS topic to notify of alarms.

Conditions:
  HasApiKeys: !Not [!Equals [!Ref TenantAuth, jwt_secret]]
  HasJwtSecret: !Not [!Equals [!Ref TenantAuth, api_keys]]
  HasSecretKey: !Not [!Equals [!Ref SecretKeyArn, ""]]
  HasListenUrl: !Equals [!Ref UseListenUrl, "true"]
  HasCorsOrigins: !Not [!Equals [!Ref CorsOrigins, ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]
  Pushes: !Equals [!Ref UsePush, "true"]
  InVpc: !Equals [!Ref FunctionsInVpc, "true"]
  ReservesApi: !Not [!Equals [!Ref ApiConcurrency, "0"]]
  ReservesLease: !Not [!Equals [!Ref LeaseConcurrency, "0"]]
  ReservesEvents: !Not [!Equals [!Ref EventsConcurrency, "0"]]

Globals:
  Function:
    CodeUri: .
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [arm64]
    MemorySize: !Ref MemorySize
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Ref SubnetIds
        SecurityGroupIds: !Ref SecurityGroupIds
      - !Ref AWS::NoValue
    Environment:
      # Secrets are resolved as the stack deploys, so that a cold start calls nothing but the database.
      Variables:
        DATABASE_URL: !Sub "{{resolve:secretsmanager:${SecretArn}:SecretString:database_url::${SecretVersionId}}}"
        QUEUEFLOW_WORKER_TOKEN: !Sub "{{resolve:secretsmanager:${SecretArn}:SecretString:worker_token::${SecretVersionId}}}"
        QUEUEFLOW_API_KEYS: !If
          - HasApiKeys
          - !Sub "{{resolve:secretsmanager:${SecretArn}:SecretString:api_keys::${SecretVersionId}}}"
          - !Ref AWS::NoValue
        QUEUEFLOW_JWT_SECRET: !If
          - HasJwtSecret
          - !Sub "{{resolve:secretsmanager:${SecretArn}:SecretString:jwt_secret::${SecretVersionId}}}"
          - !Ref AWS::NoValue
        QUEUEFLOW_CORS_ORIGINS: !If [HasCorsOrigins, !Ref CorsOrigins, !Ref AWS::NoValue]
        QUEUEFLOW_DEFAULT_QUEUE: !Ref DefaultQueue
        QUEUEFLOW_MAX_BATCH: !Ref MaxBatch
        QUEUEFLOW_LOG_LEVEL: !Ref LogLevel

Resources:
  # The schema. Everything that runs code depends on it, so it is migrated first.

  MigrateFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Brings QueueFlow's schema up to date.
      Role: !GetAtt FunctionRole.Arn
      Timeout: 900
      AutoPublishAlias: current # for the version that it publishes with each new build

  Schema:
    Type: Custom::Schema
    Properties:
      ServiceToken: !GetAtt MigrateFunction.Arn
      ServiceTimeout: 960 # or a function with no way out of the VPC is awaited for an hour
      # The function reads neither. CloudFormation calls it only when a property changes.
      Code: !Ref MigrateFunction.Version
      Database: !Sub "${SecretArn}:${SecretVersionId}"

  # The API. The handlers check bearer tokens, and AWS_IAM would take over their header.
  # SAM grants public access only for a literal NONE.

  ApiFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Serves every route of QueueFlow's API.
      Role: !GetAtt FunctionRole.Arn
      Timeout: 30
      ReservedConcurrentExecutions: !If [ReservesApi, !Ref ApiConcurrency, !Ref AWS::NoValue]
      FunctionUrlConfig:
        AuthType: NONE
        InvokeMode: BUFFERED

  LeaseFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Takes workers' long polls, so that they cannot starve heartbeats.
      Role: !GetAtt FunctionRole.Arn
      Timeout: 30
      ReservedConcurrentExecutions: !If [ReservesLease, !Ref LeaseConcurrency, !Ref AWS::NoValue]
      FunctionUrlConfig:
        AuthType: NONE
        InvokeMode: BUFFERED

  EventsFunction:
    Type: AWS::Serverless::Function
    DependsOn: Schema
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Streams server-sent events.
      Role: !GetAtt FunctionRole.Arn
      Timeout: 60 # a stream is billed to its end, even if its client has gone
      ReservedConcurrentExecutions: !If [ReservesEvents, !Ref EventsConcurrency, !Ref AWS::NoValue]
      FunctionUrlConfig:
        AuthType: NONE
        InvokeMode: RESPONSE_STREAM

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  FunctionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: run
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt FunctionLogs.Arn
              - !If
                - InVpc
                - Effect: Allow
                  Action:
                    - ec2:AssignPrivateIpAddresses
                    - ec2:CreateNetworkInterface
                    - ec2:DeleteNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                - !Ref AWS::NoValue
              # Lambda needs those to join the VPC. The functions' own code does not.
              - Effect: Deny
                Action: ec2:*
                Resource: "*"
                Condition:
                  ArnLike:
                    lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:*:*:function:*"

  # The daemon.

  Cluster:
    Type: AWS::ECS::Cluster

  Daemon:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref DaemonTask
      LaunchType: FARGATE
      DesiredCount: !Ref DaemonCount
      DeploymentConfiguration:
        # Daemons may overlap, so the new one is healthy before the old one stops.
        MinimumHealthyPercent: 100
        MaximumPercent: 200
        DeploymentCircuitBreaker: {Enable: true, Rollback: false}
      NetworkConfiguration:
        AwsvpcConfiguration:
          Subnets: !Ref SubnetIds
          SecurityGroups: !Ref SecurityGroupIds
          AssignPublicIp: !Ref DaemonPublicIp

  DaemonTask:
    Type: AWS::ECS::TaskDefinition
    DependsOn: Schema
    Properties:
      RequiresCompatibilities: [FARGATE]
      RuntimePlatform: {OperatingSystemFamily: LINUX, CpuArchitecture: ARM64}
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      # There is no task role, since the daemon calls no AWS API.
      ExecutionRoleArn: !GetAtt DaemonStartRole.Arn
      ContainerDefinitions:
        - Name: daemon
          Image: !Sub "${AWS::AccountId}.dkr.ecr.${AWS::Region}.${AWS::URLSuffix}/${DaemonRepository}:${DaemonTag}"
          ReadonlyRootFilesystem: true
          StopTimeout: 60 # pushes in flight get 30 s
          PortMappings:
            - ContainerPort: 9090
          HealthCheck: # ECS ignores the image's own
            Command: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9090/health"]
            Interval: 10
            Timeout: 5
            StartPeriod: 30
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref DaemonLogs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: daemon
          Environment:
            - {Name: QUEUEFLOW_AUTO_MIGRATE, Value: "false"}
            - {Name: QUEUEFLOW_MAX_DB_CONNECTIONS, Value: "10"}
            - {Name: QUEUEFLOW_SERVER_URL, Value: !GetAtt ApiFunctionUrl.FunctionUrl}
            - {Name: QUEUEFLOW_RETENTION_HOURS, Value: !Ref RetentionHours}
            - {Name: QUEUEFLOW_DLQ_RETENTION_HOURS, Value: !Ref DlqRetentionHours}
            - {Name: QUEUEFLOW_PUSH_CONCURRENCY, Value: !Ref PushConcurrency}
            - {Name: QUEUEFLOW_LOG_LEVEL, Value: !Ref LogLevel}
          Secrets:
            - {Name: DATABASE_URL, ValueFrom: !Sub "${SecretArn}:database_url::${SecretVersionId}"}
            - !If
              - HasListenUrl
              - {Name: QUEUEFLOW_LISTEN_URL, ValueFrom: !Sub "${SecretArn}:listen_url::${SecretVersionId}"}
              - !Ref AWS::NoValue
            - !If
              - Pushes
              - {Name: QUEUEFLOW_PUSH, ValueFrom: !Sub "${SecretArn}:push::${SecretVersionId}"}
              - !Ref AWS::NoValue
            - !If
              - Pushes
              - {Name: QUEUEFLOW_PUSH_SECRET, ValueFrom: !Sub "${SecretArn}:push_secret::${SecretVersionId}"}
              - !Ref AWS::NoValue

  DaemonLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  DaemonStartRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ecs-tasks.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      Policies:
        - PolicyName: start
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecr:GetAuthorizationToken
                Resource: "*" # it takes no other
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub "arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/${DaemonRepository}"
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DaemonLogs.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref SecretArn
              - !If
                - HasSecretKey
                - {Effect: Allow, Action: kms:Decrypt, Resource: !Ref SecretKeyArn}
                - !Ref AWS::NoValue

  # Alarms.

  NoDaemonAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No daemon is running. Workflows and schedules wait, and dead workers keep their jobs.
      # Every running task reports its CPU each minute, so this needs no Container Insights.
      Namespace: AWS/ECS
      MetricName: CPUUtilization
      Dimensions:
        - {Name: ClusterName, Value: !Ref Cluster}
        - {Name: ServiceName, Value: !GetAtt Daemon.Name}
      Statistic: SampleCount
      Period: 60
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  UpkeepFailures:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref DaemonLogs
      FilterPattern: '{ $.msg = "upkeep is failing" }'
      MetricTransformations:
        - MetricNamespace: !Sub "QueueFlow/${AWS::StackName}"
          MetricName: UpkeepFailures
          MetricValue: "1"

  UpkeepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: One of the daemon's loops has begun to fail. Its log says why, and when it recovers.
      Namespace: !Sub "QueueFlow/${AWS::StackName}"
      MetricName: UpkeepFailures
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The functions are answering 5xx. They crash, time out or cannot use the database.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Url5xxCount, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Stat: Sum
            Period: 60
        - Id: lease
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Url5xxCount, Dimensions: [{Name: FunctionName, Value: !Ref LeaseFunction}]}
            Stat: Sum
            Period: 60
        - Id: events
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Url5xxCount, Dimensions: [{Name: FunctionName, Value: !Ref EventsFunction}]}
            Stat: Sum
            Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  ThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function is at its concurrency limit, and AWS is answering 429.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref ApiFunction}]}
            Stat: Sum
            Period: 60
        - Id: lease
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref LeaseFunction}]}
            Stat: Sum
            Period: 60
        - Id: events
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref EventsFunction}]}
            Stat: Sum
            Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

# AWS ends these URLs with a slash, which the outputs drop so that a path can follow.
Outputs:
  ServerUrl:
    Description: QUEUEFLOW_SERVER_URL
    Value: !Join ["", ["https://", !Select [2, !Split ["/", !GetAtt ApiFunctionUrl.FunctionUrl]]]]
  LeaseUrl:
    Description: QUEUEFLOW_LEASE_URL
    Value: !Join ["", ["https://", !Select [2, !Split ["/", !GetAtt LeaseFunctionUrl.FunctionUrl]]]]
  EventsUrl:
    Description: QUEUEFLOW_EVENTS_URL
    Value: !Join ["", ["https://", !Select [2, !Split ["/", !GetAtt EventsFunctionUrl.FunctionUrl]]]]
